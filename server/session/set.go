package session

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/setting"
)

// setFromSQL runs SET and RESET.
func (s *Session) setFromSQL(stmt *pg_query.VariableSetStmt) (command string, err error) {
	if stmt.IsLocal && !s.tx.inBlock() && stmt.Kind != pg_query.VariableSetKind_VAR_SET_MULTI {
		s.warn(errOutsideBlock("SET LOCAL"))
	}
	var text string
	switch stmt.Kind {
	case pg_query.VariableSetKind_VAR_RESET_ALL:
		s.resetAll()
		return "RESET", nil
	case pg_query.VariableSetKind_VAR_RESET:
		return "RESET", s.reset(stmt.Name, false)
	case pg_query.VariableSetKind_VAR_SET_DEFAULT:
		return "SET", s.reset(stmt.Name, stmt.IsLocal)
	case pg_query.VariableSetKind_VAR_SET_MULTI:
		return "SET", s.setTransaction(stmt)
	case pg_query.VariableSetKind_VAR_SET_CURRENT:
		text, err = s.setting(stmt.Name)
	default:
		text, err = s.joinArguments(stmt)
	}
	if err != nil {
		return "", err
	}
	return "SET", s.set(stmt.Name, text, stmt.IsLocal)
}

func (s *Session) setTransaction(stmt *pg_query.VariableSetStmt) error {
	switch stmt.Name {
	case "TRANSACTION":
		if !s.tx.inBlock() {
			s.warn(errOutsideBlock("SET TRANSACTION"))
		}
		return s.setModes("", stmt.Args, true)
	case "SESSION CHARACTERISTICS":
		return s.setModes("default_", stmt.Args, stmt.IsLocal)
	}
	return sqlerr.Unsupported("SET %s is not supported", stmt.Name)
}

func (s *Session) setModes(prefix string, modes []*pg_query.Node, local bool) error {
	for _, node := range modes {
		mode := node.GetDefElem()
		if err := s.set(prefix+mode.Defname, nodeText(mode.Arg), local); err != nil {
			return err
		}
	}
	return nil
}

var plainIdentifier = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// joinArguments gives the values of a SET as one text.
func (s *Session) joinArguments(stmt *pg_query.VariableSetStmt) (string, error) {
	name := strings.ToLower(stmt.Name)
	if len(stmt.Args) > 1 && name != "search_path" && name != "datestyle" {
		return "", sqlerr.New(pgerrcode.InvalidParameterValue, "SET %s takes only one argument", stmt.Name)
	}
	texts := make([]string, len(stmt.Args))
	for i, arg := range stmt.Args {
		if cast := arg.GetTypeCast(); cast != nil {
			return s.hoursOf(nodeText(cast.Arg), len(cast.TypeName.Typmods) > 0)
		}
		texts[i] = nodeText(arg)
		if name == "search_path" && !plainIdentifier.MatchString(texts[i]) {
			texts[i] = `"` + strings.ReplaceAll(texts[i], `"`, `""`) + `"`
		}
	}
	return strings.Join(texts, ", "), nil
}

// hoursOf reads the interval of SET TIME ZONE INTERVAL, whose fields can only be HOUR or HOUR TO MINUTE.
func (s *Session) hoursOf(interval string, hasFields bool) (string, error) {
	if _, err := strconv.ParseFloat(interval, 64); err == nil && hasFields {
		return interval, nil
	}
	v, err := value.ParseText(value.Interval, interval, &s.settings.Options.Settings)
	if span := v.Span(); err == nil && span.Months == 0 && span.Days == 0 {
		return strconv.FormatFloat(float64(span.Micros)/3.6e9, 'f', -1, 64), nil
	}
	return "", sqlerr.New(pgerrcode.InvalidParameterValue, `invalid value for parameter "TimeZone": "INTERVAL '%s'"`, interval)
}

// nodeText gives the text of a constant or word.
func nodeText(node *pg_query.Node) string {
	if constant := node.GetAConst(); constant != nil {
		if constant.GetIval() != nil {
			return strconv.Itoa(int(constant.GetIval().Ival))
		}
		return constant.GetSval().GetSval() + constant.GetFval().GetFval()
	}
	switch {
	case node.GetInteger() != nil:
		return strconv.Itoa(int(node.GetInteger().Ival))
	case node.GetBoolean() != nil:
		return strconv.FormatBool(node.GetBoolean().Boolval)
	}
	return node.GetString_().GetSval() + node.GetFloat().GetFval()
}

func showColumns(name string) []Column {
	if name == "all" {
		return []Column{{Name: "name", Type: value.Text}, {Name: "setting", Type: value.Text}, {Name: "description", Type: value.Text}}
	}
	if d := setting.Find(name); d != nil {
		name = d.Name
	}
	return []Column{{Name: name, Type: value.Text}}
}

// show runs SHOW.
func (s *Session) show(name string) (result, error) {
	if name != "all" {
		text, err := s.setting(name)
		return result{command: "SHOW", rows: value.Table{{value.OfText(text)}}.Rows()}, err
	}
	var table value.Table
	for _, d := range setting.All {
		text, _ := s.setting(d.Name) // it is defined
		table = append(table, []value.Value{value.OfText(d.Name), value.OfText(text), value.OfText(d.Description)})
	}
	return result{command: "SHOW", rows: table.Rows()}, nil
}
