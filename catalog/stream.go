package catalog

import (
	"fmt"
	"slices"
	"time"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Stream is a Kafka topic of JSON events, seen as a table.
type Stream struct {
	Schema, Name string
	Kafka
	Columns []tree.TableColumn
	Time    int // indexes Columns
	// Retention is how long events are kept after they have landed; 0 keeps them all.
	Retention time.Duration
}

// Kafka says how to reach a topic.
type Kafka struct {
	Brokers []string
	Topic   string
	TLS     *KafkaTLS
	SASL    *KafkaSASL
}

// KafkaTLS names PEM files. Without CA, the system's authorities are trusted.
type KafkaTLS struct{ CA, Certificate, Key string }

// KafkaSASL is a login. Mechanism is plain, scram-sha-256 or scram-sha-512.
type KafkaSASL struct{ Mechanism, User, Password string }

// The columns that say where an event came from, and when.
const (
	PartitionColumn = "_partition"
	OffsetColumn    = "_offset"
	// LandedColumn rises with each batch. It is the axis of a stream's segments, so late events make none of them stale.
	LandedColumn = "_landed"
)

// RejectsSuffix makes the name of the table of a stream's rejects.
const RejectsSuffix = "_rejects"

// Kylin's columns, as SQL over a wall-clock time. Its weeks start on Sunday.
var timeColumns = []struct {
	name, sql string
	typ       value.Type
}{
	{"minute_start", "date_trunc('minute', %s)", value.Timestamp},
	{"hour_start", "date_trunc('hour', %s)", value.Timestamp},
	{"day_start", "%s::date", value.Date},
	{"week_start", "date_trunc('week', (%s::date + 1)::timestamp)::date - 1", value.Date},
	{"month_start", "date_trunc('month', %s)::date", value.Date},
	{"quarter_start", "date_trunc('quarter', %s)::date", value.Date},
	{"year_start", "date_trunc('year', %s)::date", value.Date},
}

func (s *Stream) String() string { return s.Schema + "." + s.Name }

// Is reports whether both are the same stream, perhaps defined at different times.
func (s *Stream) Is(other Stream) bool { return s.Schema == other.Schema && s.Name == other.Name }

// Reads reports whether the cube's fact table is a stream.
func (c *Cube) Reads(stream Stream) bool { return c.Model.Stream != nil && c.Model.Stream.Is(stream) }

// Tables describes the stream's events and its rejects, but for their OIDs. Text has the given collation, and days are those of zone.
func (s *Stream) Tables(zone, collation string) (events, rejects *tree.Table) {
	wallClock := tree.DerivedFrom
	if s.Columns[s.Time].Type.Is(value.Timestamptz) {
		wallClock = fmt.Sprintf("timezone(%s, %s)", sqlprint.Literal(zone), wallClock)
	}
	columns := slices.Clone(s.Columns)
	columns[s.Time].NotNull = true
	for _, c := range timeColumns {
		if ColumnIndex(s.Columns, c.name) < 0 {
			derived := &tree.Derivation{Column: s.Time, SQL: fmt.Sprintf(c.sql, wallClock)}
			columns = append(columns, tree.TableColumn{Name: c.name, Type: c.typ, NotNull: true, Derived: derived})
		}
	}
	origin := func(hidden bool) []tree.TableColumn {
		return []tree.TableColumn{
			{Name: PartitionColumn, Type: value.Int4, NotNull: true, Hidden: hidden},
			{Name: OffsetColumn, Type: value.Int8, NotNull: true, Hidden: hidden},
			{Name: LandedColumn, Type: value.Timestamptz, NotNull: true, Hidden: hidden},
		}
	}
	table := func(name, comment string, columns []tree.TableColumn) *tree.Table {
		for i, column := range columns {
			if column.Type.IsText() {
				columns[i].Type.Collation = collation
			}
		}
		return &tree.Table{Schema: s.Schema, Name: name, Kind: tree.PlainTable, Comment: comment, Columns: columns}
	}
	why := []tree.TableColumn{{Name: "reason", Type: value.Text, NotNull: true}, {Name: "event", Type: value.Text}}
	return table(s.Name, "The events of the topic "+s.Topic, append(columns, origin(true)...)),
		table(s.Name+RejectsSuffix, "The records of the topic "+s.Topic+" that could not be read", append(origin(false), why...))
}

// ColumnIndex finds a column by name, or gives -1.
func ColumnIndex(columns []tree.TableColumn, name string) int {
	return slices.IndexFunc(columns, func(c tree.TableColumn) bool { return c.Name == name })
}

// StreamOf gives the stream whose events or rejects a table holds, or nil.
func (s Source) StreamOf(schema, table string) (stream *Stream, rejects bool) {
	for i, stream := range s.Streams {
		if stream.Schema == schema && (table == stream.Name || table == stream.Name+RejectsSuffix) {
			return &s.Streams[i], table != stream.Name
		}
	}
	return nil, false
}
