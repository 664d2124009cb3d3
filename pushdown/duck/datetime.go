package duck

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Whatever depends on a time zone is left to Go, so that there is one set of zone rules. In UTC a timestamptz is a
// timestamp in all but name, and DuckDB's functions on those are used.

func (l *lowering) inUTC() bool {
	return l.env.Settings.TimeZone == "UTC" || l.env.Settings.TimeZone == "Etc/UTC"
}

// local gives the timestamp that a timestamptz is in UTC.
func (l *lowering) local(instant *tree.Expr) *tree.Expr {
	if local, known := l.locals[instant]; known {
		return local
	}
	return l.relabel(instant, value.Timestamp, "make_timestamp")
}

// instant is the inverse of local.
func (l *lowering) instant(local *tree.Expr) *tree.Expr {
	instant := l.relabel(local, value.Timestamptz, "make_timestamptz")
	l.locals[instant] = local
	return instant
}

// relabel avoids DuckDB's own cast, which consults a calendar for each row, but for the infinities.
func (l *lowering) relabel(e *tree.Expr, t value.Type, maker string) *tree.Expr {
	if e.Kind == tree.Const {
		return l.constant(e.Value, t)
	}
	return l.share([]*tree.Expr{e}, func(args []*tree.Expr) *tree.Expr {
		return sql(t, "CASE WHEN isfinite($0) THEN "+maker+"(epoch_us($0)) ELSE $1 END", args[0], cast(t, "$0", args[0]))
	})
}

// asLocal lowers e, which takes a timestamptz, as its twin on timestamps. It gives nil outside UTC.
func (l *lowering) asLocal(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	if !l.inUTC() {
		return nil
	}
	twin, locals := *e, slices.Clone(args)
	for i, arg := range args {
		if arg.Type.Is(value.Timestamptz) {
			locals[i] = l.local(arg)
		}
	}
	if !e.Type.Is(value.Timestamptz) {
		return l.apply(&twin, locals...)
	}
	twin.Type = value.Timestamp
	return l.instant(l.apply(&twin, locals...))
}

func (l *lowering) castInstant(arg *tree.Expr, to value.Type) *tree.Expr {
	switch {
	case to.Mod != 0:
		return nil
	case arg.Type.Is(value.Timestamptz) && l.inUTC():
		return l.convert(l.local(arg), to)
	case to.Is(value.Timestamptz) && l.inUTC():
		return l.instant(l.convert(arg, value.Timestamp))
	case arg.Type.Is(value.Timestamptz) || to.Is(value.Timestamptz) || to.Is(value.Time):
		return nil
	}
	return cast(to, "$0", arg)
}

// commonInstants brings dates and timestamps to types that DuckDB compares without a time zone. It converts constants
// rather than columns where it can, so that files are still skipped by their statistics.
func (l *lowering) commonInstants(args []*tree.Expr) []*tree.Expr {
	zoned := func(e *tree.Expr) bool { return e.Type.Is(value.Timestamptz) }
	if !slices.ContainsFunc(args, zoned) {
		return args
	}
	common := value.Timestamptz
	if l.inUTC() && !slices.ContainsFunc(args, func(e *tree.Expr) bool { return zoned(e) && e.Kind != tree.Const && l.locals[e] == nil }) {
		common = value.Timestamp
	}
	converted := slices.Clone(args)
	for i, arg := range args {
		if zoned(arg) != common.Is(value.Timestamptz) {
			converted[i] = l.convert(arg, common)
		}
	}
	return converted
}

func unitOf(args []*tree.Expr) string {
	if !isKnown(args[0]) {
		return ""
	}
	return strings.ToLower(args[0].Value.Text())
}

var (
	dateFields     = []string{"year", "isoyear", "quarter", "month", "week", "day", "dow", "isodow", "doy"}
	clockFields    = []string{"hour", "minute"}
	truncatedUnits = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}
)

// extractedScale gives the scale of extract(args), if it is a constant.
func extractedScale(args []*tree.Expr) (int, bool) {
	switch unit := unitOf(args); {
	case slices.Contains(dateFields, unit), slices.Contains(clockFields, unit), unit == "epoch" && args[1].Type.Is(value.Date):
		return 0, true
	case unit == "second", unit == "epoch":
		return 6, true
	}
	return 0, false
}

// byUnit lowers extract, date_part and date_trunc, or gives nil for what Go must do.
func (l *lowering) byUnit(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	unit, t := unitOf(args), args[1].Type
	switch {
	case len(args) > 2 || !t.IsInstant():
	case t.Is(value.Timestamptz):
		return l.asLocal(e, args)
	case e.Name == "date_trunc":
		if slices.Contains(truncatedUnits, unit) {
			return cast(e.Type, "date_trunc('"+unit+"', $0)", args[1])
		}
	case unit == "year" || unit == "isoyear": // DuckDB has a year 0, and no infinite one
		return l.guarded(e, args, "date_part('"+unit+"', $1)", "$1 >= DATE '0002-01-01' AND isfinite($1)")
	case slices.Contains(dateFields, unit), slices.Contains(clockFields, unit) && !t.Is(value.Date):
		result := e.Type
		if result.Is(value.Numeric) {
			result = Decimal(3, 0)
		}
		return cast(result, "date_part('"+unit+"', $0)", args[1])
	}
	return nil
}

// timeArithmetic gives nil for what Go must do.
func (l *lowering) timeArithmetic(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	switch signature(e.Name, args) {
	case "+(timestamptz,interval)", "-(timestamptz,interval)", "+(interval,timestamptz)":
		return l.asLocal(e, args)
	case "+(timestamp,interval)", "-(timestamp,interval)", "+(interval,timestamp)",
		"+(date,interval)", "-(date,interval)", "+(date,int4)", "-(date,int4)", "+(int4,date)":
		// DuckDB's calendar reaches further than PostgreSQL's.
		return l.guarded(e, args, "$0 "+e.Name+" $1", "($2 BETWEEN DATE '0001-01-01' AND DATE '9999-12-31') IS NOT FALSE")
	case "-(date,date)":
		return l.guarded(e, args, "$0 - $1", "isfinite($0) AND isfinite($1)")
	}
	return nil
}

// overlaps lowers OVERLAPS. A period's ends may come in either order, and one of them may be unknown.
func (l *lowering) overlaps(args []*tree.Expr) *tree.Expr {
	return l.share(args, func(args []*tree.Expr) *tree.Expr {
		var ends []*tree.Expr
		for period := range slices.Chunk(args, 2) {
			from, to := period[0], period[1]
			if to.Type.Is(value.Interval) {
				to = l.operate("+", from.Type, from, to)
			}
			ends = append(ends, sql(from.Type, "least($0, $1)", from, to), sql(from.Type, "CASE WHEN $0 > $1 THEN $0 WHEN $0 <= $1 THEN $1 END", from, to))
		}
		return sql(value.Bool, `CASE WHEN $0 > $2 THEN $0 < $3 OR CASE WHEN $1 IS NULL THEN NULL ELSE false END
			WHEN $0 < $2 THEN $2 < $1 OR CASE WHEN $3 IS NULL THEN NULL ELSE false END
			WHEN $0 = $2 AND $1 IS NOT NULL AND $3 IS NOT NULL THEN true END`, ends...)
	})
}
