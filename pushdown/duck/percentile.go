package duck

import (
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// orderedSet lowers an aggregate WITHIN GROUP, or gives nil for one that is not supported.
func (a aggregation) orderedSet() *tree.Expr {
	switch name := a.bound.Name; {
	case name == "mode" && comparesNatively(a.sorted.Type):
		return a.inOrder(a.sorted.Type, "mode", a.sorted)
	case name == "percentile_cont" && a.sorted.Type.Is(value.Float8):
		return a.percentile(a.interpolate)
	case name == "percentile_disc":
		return a.percentile(func(list, fraction *tree.Expr) *tree.Expr {
			return sql(a.sorted.Type, "$0[greatest(1, CAST(ceil($1 * len($0)) AS BIGINT))]", list, fraction)
		})
	}
	return nil
}

// percentile applies pick to the sorted values and to each fraction. DuckDB's own quantiles round differently.
func (a aggregation) percentile(pick func(list, fraction *tree.Expr) *tree.Expr) *tree.Expr {
	sorted := a.where(tree.NewIs(a.plain(a.sorted), "not null")).inOrder(value.Record, "list", a.sorted)
	outOfRange := driver.Raise(pgerrcode.NumericValueOutOfRange, "'percentile value ' || $0 || ' is not between 0 and 1'")
	return a.share([]*tree.Expr{sorted, a.args[0]}, func(args []*tree.Expr) *tree.Expr {
		one := func(fraction *tree.Expr) *tree.Expr {
			picked := pick(args[0], fraction)
			return sql(picked.Type, "CASE WHEN $0 BETWEEN 0 AND 1 THEN $1 WHEN $0 IS NOT NULL THEN "+outOfRange+" END", fraction, picked)
		}
		if !isArray(args[1].Type) {
			return one(args[1])
		}
		return sql(a.bound.Type, "CASE WHEN $0 IS NOT NULL THEN $1 END", args[0], a.each(args[1], one))
	})
}

func (aggregation) interpolate(list, fraction *tree.Expr) *tree.Expr {
	position := sql(value.Float8, "($1 * (len($0) - 1))", list, fraction)
	below := sql(value.Float8, "$0[CAST(floor($1) AS BIGINT) + 1]", list, position)
	above := sql(value.Float8, "$0[CAST(ceil($1) AS BIGINT) + 1]", list, position)
	return sql(value.Float8, "CASE WHEN $0 = floor($0) THEN $1 ELSE $1 + ($0 - floor($0)) * ($2 - $1) END", position, below, above)
}
