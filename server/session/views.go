package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// sessionView is a relation of pg_catalog that shows sessions. It has PostgreSQL's OID and columns.
type sessionView struct {
	oid     uint32
	columns string // "name type" pairs
	rows    func(*Session) []viewRow
}

// viewRow has values by column name. The rest are NULL.
type viewRow map[string]value.Value

var sessionViews = map[string]sessionView{
	"pg_cursors": {12077, `name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool, creation_time timestamptz`,
		(*Session).cursorRows},
	"pg_prepared_statements": {12095, `name text, statement text, prepare_time timestamptz, parameter_types _regtype, from_sql bool,
		generic_plans int8, custom_plans int8`, (*Session).preparedRows},
	"pg_settings": {12104, `name text, setting text, unit text, category text, short_desc text, extra_desc text, context text,
		vartype text, source text, min_val text, max_val text, enumvals _text, boot_val text, reset_val text, sourcefile text,
		sourceline int4, pending_restart bool`, (*Session).settingRows},
	"pg_stat_activity": {12222, `datid oid, datname name, pid int4, leader_pid int4, usesysid oid, usename name, application_name text,
		client_addr inet, client_hostname text, client_port int4, backend_start timestamptz, xact_start timestamptz,
		query_start timestamptz, state_change timestamptz, wait_event_type text, wait_event text, state text, backend_xid xid,
		backend_xmin xid, query_id int8, query text, backend_type text`, (*Session).activityRows},
}

func sessionViewTables() (tables []*tree.Table) {
	types := map[string]uint32{"_regtype": 2211}
	known := pgtype.NewMap()
	for _, name := range slices.Sorted(maps.Keys(sessionViews)) {
		table := &tree.Table{Schema: "pg_catalog", Name: name, OID: sessionViews[name].oid, Kind: tree.View, System: true}
		for pair := range strings.SplitSeq(sessionViews[name].columns, ",") {
			column, typeName, _ := strings.Cut(strings.TrimSpace(pair), " ")
			if found, ok := known.TypeForName(typeName); ok {
				types[typeName] = found.OID
			}
			table.Columns = append(table.Columns, tree.TableColumn{Name: column, Type: value.Type{OID: types[typeName]}})
		}
		tables = append(tables, table)
	}
	return tables
}

// isView reports whether a table's rows come from viewRows.
func isView(table *tree.Table) bool {
	return table.System && (table.Schema == "cubist" || table.Schema == "pg_catalog" && sessionViews[table.Name].rows != nil)
}

func (s *Session) viewRows(view *tree.Table) (value.Table, error) {
	if view.Schema == "cubist" {
		return s.caller().ViewRows(s.ctx, s.login.Database, view.Name)
	}
	rows := sessionViews[view.Name].rows(s)
	table := value.NewTable(len(rows), len(view.Columns))
	for i, row := range rows {
		for j, column := range view.Columns {
			table[i][j] = row[column.Name]
		}
	}
	return table, nil
}

func instant(at time.Time) value.Value {
	if at.IsZero() {
		return value.Null
	}
	return value.OfInt(value.FromTime(at))
}

func textArray(texts []string) value.Value {
	elements := make([]value.Value, len(texts))
	for i, text := range texts {
		elements[i] = value.OfText(text)
	}
	return value.OfArray(elements)
}

func (s *Session) cursorRows() (rows []viewRow) {
	for _, name := range s.portals.names() {
		p := s.portals.get(name)
		rows = append(rows, viewRow{
			"name": value.OfText(name), "statement": value.OfText(p.text), "creation_time": instant(p.created),
			"is_holdable": value.OfBool(p.options&holdOption != 0), "is_binary": value.OfBool(p.options&binaryOption != 0),
			"is_scrollable": value.OfBool(p.options&scrollOption != 0),
		})
	}
	return rows
}

func (s *Session) preparedRows() (rows []viewRow) {
	for _, name := range s.prepared.names() {
		p := s.prepared.get(name)
		var types []string
		for _, param := range p.bound.params {
			types = append(types, param.String())
		}
		rows = append(rows, viewRow{
			"name": value.OfText(name), "statement": value.OfText(p.text), "prepare_time": instant(p.at), "parameter_types": textArray(types),
			"from_sql": value.OfBool(p.fromSQL), "generic_plans": value.OfInt(0), "custom_plans": value.OfInt(p.runs),
		})
	}
	return rows
}

func (s *Session) settingRows() (rows []viewRow) {
	for _, d := range definitions {
		current, _ := s.setting(d.name) // it is defined
		row := viewRow{
			"name": value.OfText(d.name), "setting": value.OfText(d.syntax.bare(current)), "category": value.OfText("Client Connection Defaults"),
			"short_desc": value.OfText(d.description), "context": value.OfText("user"), "vartype": value.OfText(d.syntax.kind),
			"source": value.OfText("default"), "boot_val": value.OfText(d.syntax.bare(d.boot)),
			"reset_val": value.OfText(d.syntax.bare(s.initial.get(d))), "pending_restart": value.OfBool(false),
		}
		if d.syntax.read == nil {
			row["context"], row["category"] = value.OfText("internal"), value.OfText("Preset Options")
		}
		if s.settings.get(d) != s.initial.get(d) {
			row["source"] = value.OfText("session")
		}
		if d.syntax.unit != "" {
			row["unit"] = value.OfText(d.syntax.unit)
		}
		if d.syntax.choices != nil {
			row["enumvals"] = textArray(d.syntax.choices)
		}
		rows = append(rows, row)
	}
	return rows
}

// The states of an activity.
const (
	active            = "active"
	idle              = "idle"
	idleInTransaction = "idle in transaction"
	idleInFailure     = "idle in transaction (aborted)"
)

// activity is what other sessions can see of one.
type activity struct {
	state, query, application     string
	transaction, started, changed time.Time
}

func (a *activity) start(query string, now, transaction time.Time) {
	a.state, a.query, a.transaction, a.started, a.changed = active, query, transaction, now, now
}

func (a *activity) rest(state, application string) {
	a.state, a.application, a.changed = state, application, time.Now()
	if state == idle {
		a.transaction = time.Time{}
	}
}

func (s *Session) activityRows() (rows []viewRow) {
	s.manager.mu.Lock()
	sessions := slices.Collect(maps.Values(s.manager.sessions))
	s.manager.mu.Unlock()
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Compare(a.pid, b.pid) })
	for _, other := range sessions {
		other.mu.Lock()
		a := other.activity
		other.mu.Unlock()
		row := viewRow{
			"datname": value.OfText(other.login.Database), "pid": value.OfInt(int64(other.pid)), "usename": value.OfText(other.login.Who.Name),
			"application_name": value.OfText(a.application), "query": value.OfText("<insufficient privilege>"),
		}
		if other.login.Who.Name == s.login.Who.Name {
			maps.Copy(row, viewRow{
				"client_addr": host(other.login.Remote), "client_port": port(other.login.Remote), "backend_start": instant(other.opened),
				"xact_start": instant(a.transaction), "query_start": instant(a.started), "state_change": instant(a.changed),
				"state": value.OfText(a.state), "query": value.OfText(a.query), "backend_type": value.OfText("client backend"),
			})
		}
		rows = append(rows, row)
	}
	return rows
}
