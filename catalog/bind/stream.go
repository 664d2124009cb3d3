package bind

import (
	"cmp"
	"errors"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var streamTypes = []uint32{
	pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID,
	pgtype.TextOID, pgtype.VarcharOID, pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.UUIDOID, pgtype.JSONOID,
}

// topicPattern is Kafka's own rule.
var topicPattern = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

func (d *Draft) readStreams() error {
	source := &d.Outline.Source
	if !d.file.Source.Given() && len(d.file.Streams) == 0 {
		return d.file.Fault("a project needs a value for the key source, or streams")
	}
	for _, setting := range projectfile.Privileged(d.Outline.Text) {
		if setting.Keys == "streams.sasl.password" && (!strings.HasPrefix(setting.Text, "${") || !strings.HasSuffix(setting.Text, "}")) {
			return projectfile.Place{Path: d.Outline.Path, Line: setting.Line}.Fault("a broker's password is not written in the file, which others can export").
				Suggest("Write ${KAFKA_PASSWORD}, and set that variable for the server.")
		}
	}
	return each(d.file.Streams, func(declared projectfile.Stream) error {
		name, err := patternOf(declared.Name)
		if err != nil {
			return err
		}
		same, _ := source.StreamOf(name.Schema, name.Name)
		rejects, _ := source.StreamOf(name.Schema, name.Name+catalog.RejectsSuffix)
		switch other := cmp.Or(same, rejects); {
		case name.Name == "" || len(name.Name+catalog.RejectsSuffix) > maxNameBytes:
			return declared.Name.Fault("%s cannot name a stream", declared.Name.Value).Suggest("Use up to %d characters.", maxNameBytes-len(catalog.RejectsSuffix))
		case other != nil:
			return declared.Name.Fault("the name %s is taken by the stream %s, or by its rejects", declared.Name.Value, other.Name)
		}
		stream := catalog.Stream{Schema: name.Schema, Name: name.Name, Retention: declared.Retention.Value}
		if err := errors.Join(d.readKafka(&stream.Kafka, declared), readStreamColumns(&stream, declared)); err != nil {
			return err
		}
		source.Streams = append(source.Streams, stream)
		d.show(name, declared.Name.Place)
		return nil
	})
}

func (d *Draft) readKafka(kafka *catalog.Kafka, declared projectfile.Stream) error {
	if kafka.Topic = declared.Topic.Value; !topicPattern.MatchString(kafka.Topic) {
		return declared.Topic.Fault("%q cannot name a topic", kafka.Topic).Suggest("Kafka allows letters, digits, dots, underscores and hyphens.")
	}
	for _, list := range declared.Brokers {
		for broker := range strings.SplitSeq(list.Value, ",") {
			broker = strings.TrimSpace(broker)
			if host, port, err := net.SplitHostPort(broker); err != nil || host == "" || port == "" || strings.Trim(port, "0123456789") != "" {
				return list.Fault("a broker is HOST:PORT, such as localhost:9092")
			}
			kafka.Brokers = append(kafka.Brokers, broker)
		}
	}
	if len(kafka.Brokers) == 0 {
		return declared.Fault("a stream needs at least one broker")
	}
	if tls := declared.TLS; tls != nil && (!tls.Enabled.Given() || tls.Enabled.Value) {
		if tls.Certificate.Given() != tls.Key.Given() {
			return tls.Fault("a client's certificate and its key go together")
		}
		kafka.TLS = &catalog.KafkaTLS{CA: d.pathOf(tls.CA), Certificate: d.pathOf(tls.Certificate), Key: d.pathOf(tls.Key)}
	}
	if sasl := declared.SASL; sasl != nil {
		mechanism, err := oneOf(sasl.Mechanism, "mechanism", "plain", "scram-sha-256", "scram-sha-512")
		kafka.SASL = &catalog.KafkaSASL{Mechanism: mechanism, User: sasl.User.Value, Password: sasl.Password.Value}
		return err
	}
	return nil
}

func (d *Draft) pathOf(file projectfile.Text) string {
	if !file.Given() || filepath.IsAbs(file.Value) {
		return file.Value
	}
	return filepath.Join(filepath.Dir(d.Outline.Path), file.Value)
}

func readStreamColumns(stream *catalog.Stream, declared projectfile.Stream) error {
	taken := []string{catalog.PartitionColumn, catalog.OffsetColumn, catalog.LandedColumn}
	for _, column := range declared.Columns {
		t, err := binder.ParseType(column.Type.Value)
		// Events' fields are matched in any letter case.
		switch name := strings.ToLower(column.Name.Value); {
		case err != nil:
			return column.Type.Wrap(err)
		case !slices.Contains(streamTypes, t.OID):
			return column.Type.Fault("a stream's column cannot be of type %s", t).
				Suggest("Use boolean, a type of number, text, varchar, date, timestamp, timestamptz, uuid or json.")
		case slices.Contains(taken, name):
			return column.Name.Fault("the stream already has a column %s", name)
		default:
			taken = append(taken, name)
		}
		stream.Columns = append(stream.Columns, tree.TableColumn{Name: column.Name.Value, Type: t})
	}
	names, time := taken[len(taken)-len(stream.Columns):], strings.ToLower(declared.Time.Value)
	if stream.Time = slices.Index(names, time); stream.Time < 0 {
		fault := declared.Time.Fault("the time %s is not among the stream's columns", declared.Time.Value)
		if nearest, ok := suggest.Nearest(time, names); ok {
			return fault.Suggest("Did you mean %s?", nearest)
		}
		return fault.Suggest("Add it to them as a timestamp.")
	}
	if t := stream.Columns[stream.Time].Type; !t.Is(value.Timestamp) && !t.Is(value.Timestamptz) {
		return declared.Time.Fault("the time %s must be a timestamp or timestamptz, not %s", declared.Time.Value, t).
			Suggest("Those also take Unix seconds and milliseconds.")
	}
	return nil
}

// bindStream puts a stream's model on the axis of landing, whatever partition it declares.
func (m *model) bindStream(source catalog.Source, declared projectfile.Model) (err error) {
	for _, join := range m.Joins {
		if stream, _ := source.StreamOf(join.Relation.Table.Schema, join.Relation.Table.Name); stream != nil {
			return declared.From.Fault("the stream %s cannot be a lookup", stream.Name).Suggest("Put it first, as the fact table.")
		}
	}
	fact := m.Fact.Table
	stream, rejects := source.StreamOf(fact.Schema, fact.Name)
	if rejects {
		return declared.From.Fault("the rejects of %s cannot be cubed", stream.Name).Suggest("They can be queried without a model.")
	} else if stream == nil {
		return nil
	}
	landed := m.Fact.Column(catalog.ColumnIndex(fact.Columns, catalog.LandedColumn))
	m.Stream, m.Changes, m.Origin.PartitionBy, m.Origin.PartitionFormat = stream, nil, []*tree.Expr{landed}, ""
	m.Partition, err = catalog.NewPartition(landed, nil, "", m.Settings)
	return err
}
