package duck

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// dialect prints a lowered tree. There, a Const's Name is its SQL, a Call's Name is a template in which $0, $1, ... stand
// for its Args, an aggregate's Name is DuckDB's, and a relation of kind Functions is the query that its one call prints.
type dialect struct{}

func (dialect) Expr(p *sqlprint.Printer, e *tree.Expr) {
	switch e.Kind {
	case tree.Const:
		p.Print(cmp.Or(e.Name, "true")) // the printer adds tree.True
	case tree.Call:
		expand(p, e.Name, e.Args)
	case tree.Aggregate, tree.Windowed:
		p.Aggregate(e, e.Name)
	default:
		p.StandardExpr(e)
	}
}

func expand(p *sqlprint.Printer, template string, args []*tree.Expr) {
	for len(args) > 0 {
		before, after, found := strings.Cut(template, "$")
		if !found {
			break
		}
		template = strings.TrimLeft(after, "0123456789")
		position, _ := strconv.Atoi(after[:len(after)-len(template)])
		p.Print(before, args[position])
	}
	p.Print(template)
}

func (dialect) Relation(p *sqlprint.Printer, r *tree.Relation) {
	if r.Kind != tree.Functions {
		p.StandardRelation(r)
		return
	}
	if r.Lateral {
		p.Print("LATERAL ")
	}
	p.Print("(", r.Calls[0], ")")
	p.AliasWithColumns(r)
}

// sql makes a lowered node. With no args, template is printed as it is; otherwise it must hold no text of a user's.
func sql(t value.Type, template string, args ...*tree.Expr) *tree.Expr {
	return &tree.Expr{Kind: tree.Call, Type: t, Name: template, Args: args}
}

// cast makes a lowered node whose template DuckDB may give another type than t's Storage.
func cast(t value.Type, template string, args ...*tree.Expr) *tree.Expr {
	return sql(t, "CAST("+template+" AS "+Storage(t)+")", args...)
}

// placeholders gives the template for the arguments from first up to end.
func placeholders(first, end int, separator string) string {
	names := make([]string, 0, end-first)
	for i := first; i < end; i++ {
		names = append(names, "$"+strconv.Itoa(i))
	}
	return strings.Join(names, separator)
}
