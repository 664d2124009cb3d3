package postgres

import (
	"context"
	_ "embed"
	"regexp"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

//go:embed sql/probe.sql
var probeSQL string

// probe is the result of probeSQL.
type probe struct {
	Standby bool
	Started string
	// Position moves whenever a writing transaction ends. On a primary it is the snapshot. On a standby, where that can
	// stay the same across a commit, it is how much of the log has been replayed.
	Position string
	Tables   []probedTable
}

type probedTable struct {
	Place            int // in the list that was asked for, from 1
	Hint, Definition string
	ChangesUnseen    bool // its rows can change without any transaction
	Columns          map[string]string
	PartitionColumn  string
	PartitionType    uint32
	Parts            []struct{ Name, Hint, Bound string }
}

func (s *source) Probe(ctx context.Context, tables []*tree.Table) ([]pushdown.TableState, error) {
	p, err := runProbe(ctx, s, tables)
	return p.states(len(tables)), err
}

func (n *snapshot) Probe(ctx context.Context, tables []*tree.Table) ([]pushdown.TableState, error) {
	p, err := runProbe(ctx, n, tables)
	if p.Standby || n.replayed != "" {
		p.Position = n.replayed
	}
	return p.states(len(tables)), err
}

func runProbe(ctx context.Context, on engine, tables []*tree.Table) (p probe, err error) {
	names := make([]pushdown.TablePattern, len(tables))
	for i, table := range tables {
		names[i] = pushdown.TablePattern{Schema: table.Schema, Name: table.Name}
	}
	err = fetchJSON(ctx, on, &p, &request{
		before: []string{noJIT}, settings: sqlprint.Portable, sql: probeSQL, params: [][]byte{patternsJSON(names)},
	})
	return p, err
}

func (p *probe) states(count int) []pushdown.TableState {
	states := make([]pushdown.TableState, count)
	for _, table := range p.Tables {
		state := pushdown.TableState{Definition: table.Definition, Columns: table.Columns, Hint: table.Hint}
		if p.Position != "" && !table.ChangesUnseen {
			state.Token = p.Started + " " + p.Position
		}
		if p.Standby { // it does not count the writes that it replays
			state.Hint = ""
		}
		for _, found := range table.Parts {
			part := pushdown.TablePart{Name: found.Name, Column: table.PartitionColumn}
			part.Low, part.High = parseBounds(found.Bound, value.Type{OID: table.PartitionType})
			if !p.Standby {
				part.Hint = found.Hint
			}
			state.Parts = append(state.Parts, part)
		}
		states[table.Place-1] = state
	}
	return states
}

var rangeBounds = regexp.MustCompile(`^FOR VALUES FROM \((?:'([^']*)'|([\d.]+)|MINVALUE)\) TO \((?:'([^']*)'|([\d.]+)|MAXVALUE)\)$`)

// parseBounds reads a partition's range. Where it cannot, or cannot order the type, there is no bound.
func parseBounds(bound string, t value.Type) (low, high value.Value) {
	match := rangeBounds.FindStringSubmatch(bound)
	if match == nil || !t.IsExact() && !t.IsInstant() {
		return value.Null, value.Null
	}
	parse := func(text string) value.Value {
		v, err := value.ParseText(t, text, &sqlprint.Portable)
		if err != nil {
			return value.Null
		}
		return v
	}
	low, high = parse(match[1]+match[2]), parse(match[3]+match[4])
	if high.Kind() == value.KindInt { // the upper bound is not included
		high = value.OfInt(high.Int() - 1)
	}
	return low, high
}

// replayPosition gives a standby's position in the log, and nothing for a primary.
func (c *conn) replayPosition(ctx context.Context) (position string, err error) {
	if c.pg.ParameterStatus("in_hot_standby") != "off" {
		err = queryJSON(ctx, c, &position, "SELECT to_json(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()::text ELSE '' END)")
	}
	return position, err
}
