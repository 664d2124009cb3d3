package session

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/setting"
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
	"pg_stat_ssl": {12249, `pid int4, ssl bool, version text, cipher text, bits int4, client_dn text, client_serial numeric, issuer_dn text`,
		(*Session).encryptionRows},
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
	for _, d := range setting.All {
		current, _ := s.setting(d.Name) // it is defined
		row := viewRow{
			"name": value.OfText(d.Name), "setting": value.OfText(d.Syntax.Bare(current)), "category": value.OfText("Client Connection Defaults"),
			"short_desc": value.OfText(d.Description), "context": value.OfText("user"), "vartype": value.OfText(d.Syntax.Kind),
			"source": value.OfText("default"), "boot_val": value.OfText(d.Syntax.Bare(d.Boot)),
			"reset_val": value.OfText(d.Syntax.Bare(s.initial.Get(d))), "pending_restart": value.OfBool(false),
		}
		if d.Syntax.Fixed() {
			row["context"], row["category"] = value.OfText("internal"), value.OfText("Preset Options")
		}
		if s.settings.Get(d) != s.initial.Get(d) {
			row["source"] = value.OfText("session")
		}
		if d.Syntax.Unit != "" {
			row["unit"] = value.OfText(d.Syntax.Unit)
		}
		if d.Syntax.Choices != nil {
			row["enumvals"] = textArray(d.Syntax.Choices)
		}
		rows = append(rows, row)
	}
	return rows
}
