package bind

import (
	"regexp"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/internal/tree"
)

// expr binds SQL as it is written.
func (m *model) expr(declared projectfile.Text) (*tree.Expr, error) {
	e, err := m.from.BindExpr(declared.Value)
	if err == nil {
		return e, nil
	}
	fault := declared.Wrap(err)
	if sqlerr.Is(err, pgerrcode.UndefinedColumn) || sqlerr.Is(err, pgerrcode.UndefinedTable) {
		if nearest, ok := m.nearestColumn(declared.Value, sqlerr.From(err).Position); ok {
			fault = fault.Suggest("Did you mean %s?", nearest)
		}
	}
	return nil, fault
}

var (
	leadingColumn = regexp.MustCompile(`^(?:"[^"]*"|[\pL\pN_$.])+`)
	plainName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

// nearestColumn guesses which column of the model was meant by the name at a position of sql.
func (m *model) nearestColumn(sql string, position int) (string, bool) {
	characters := []rune(sql)
	written := leadingColumn.FindString(string(characters[min(max(position-1, 0), len(characters)):]))
	var candidates []string
	spelling := map[string]string{}
	for _, relation := range m.from.Relation.Leaves() {
		for _, column := range relation.Columns {
			name := column.Name
			if strings.Contains(written, ".") {
				name = relation.Alias + "." + name
			}
			candidates, spelling[name] = append(candidates, name), quoted(relation.Alias)+"."+quoted(column.Name)
		}
	}
	nearest, ok := suggest.Nearest(strings.ReplaceAll(written, `"`, ""), candidates)
	return spelling[nearest], ok
}

func quoted(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// rowExpr binds and normalises an expression of one row of the model, which messages call what.
func (m *model) rowExpr(declared projectfile.Text, what string) (*tree.Expr, error) {
	e, err := m.expr(declared)
	if err != nil {
		return nil, err
	}
	if err := checkRowExpr(e, declared, what); err != nil {
		return nil, err
	}
	return normal.Expr(e, m.env), nil
}

func isAggregate(e *tree.Expr) bool { return e.Kind == tree.Aggregate || e.Kind == tree.Grouping }

func checkRowExpr(e *tree.Expr, declared projectfile.Text, what string) error {
	if e.Contains(isAggregate) {
		return declared.Fault("%s cannot hold an aggregate", what).Suggest("List aggregates under measures.")
	}
	return checkStorable(e, declared, what)
}

// checkStorable refuses an expression whose value is not decided by the model's row alone.
func checkStorable(e *tree.Expr, declared projectfile.Text, what string) error {
	switch volatility := e.MaxVolatility(); {
	case e.Contains(func(e *tree.Expr) bool { return e.Query != nil }):
		return declared.Fault("%s cannot hold a subquery", what).Suggest("Join the table in from, or make a view at the source.")
	case e.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Windowed }):
		return declared.Fault("%s cannot hold a window function", what).Suggest("Queries can apply windows to a cube's aggregates.")
	case e.Contains(func(e *tree.Expr) bool { return e.ReturnsSet }):
		return declared.Fault("%s cannot hold a function that returns rows", what).Suggest("Make a view at the source.")
	case e.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Param }):
		return declared.Fault("%s cannot hold a parameter", what)
	case volatility == tree.Clock:
		return declared.Fault("%s cannot read the clock, as its stored value would go out of date", what).
			Suggest("Make the date a dimension, and compare it with the clock in queries.")
	case volatility == tree.Volatile:
		return declared.Fault("%s cannot call a volatile function, which gives another result each time", what)
	case volatility == tree.System:
		return declared.Fault("%s cannot depend on the session or on pg_catalog", what)
	}
	return nil
}
