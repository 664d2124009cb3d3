package binder

import (
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// The bits of WindowDef.FrameOptions. The bit for a frame's end is twice that for its start.
const (
	frameWritten            = 0x1
	frameRange              = 0x2
	frameRows               = 0x4
	frameUnboundedPreceding = 0x20
	frameUnboundedFollowing = 0x80
	frameCurrentRow         = 0x200
	framePreceding          = 0x800
	frameExcludeCurrentRow  = 0x8000
	frameExcludeGroup       = 0x10000
	frameExcludeTies        = 0x20000
)

// windowed turns the call e into one over a window.
func (b *binder) windowed(c *invocation, e *tree.Expr) *tree.Expr {
	l := b.level
	switch {
	case c.AggDistinct:
		b.raise(c.Location, sqlerr.Unsupported("DISTINCT is not implemented for window functions"))
	case c.AggOrder != nil:
		b.raise(c.Location, sqlerr.Unsupported("aggregate ORDER BY is not implemented for window functions"))
	case l.lastSet != c.before.lastSet:
		b.raise(b.at(l.lastSet), sqlerr.Unsupported("window function calls cannot contain set-returning function calls").WithHint(lateralHint))
	case l.lastWindow != c.before.lastWindow:
		b.fail(b.at(l.lastWindow), pgerrcode.WindowingError, "window function calls cannot be nested")
	case !l.clause.windows:
		b.fail(c.Location, pgerrcode.WindowingError, "window functions are not allowed in %s", l.clause.name)
	}
	e.Kind = tree.Windowed
	if c.Over.Name != "" {
		e.Over = b.namedWindow(c.Over.Name, l.windows, c.Over.Location)
	} else {
		e.Over = b.window(c.Over, l.windows)
	}
	l.lastWindow = e
	return e
}

// namedWindow binds the window of that name among definitions, once for each use.
func (b *binder) namedWindow(name string, definitions []*pg.Node, location int32) *tree.Window {
	for i, node := range definitions {
		if node.GetWindowDef().Name == name {
			return b.window(node.GetWindowDef(), definitions[:i])
		}
	}
	b.fail(location, pgerrcode.UndefinedObject, `window "%s" does not exist`, name)
	return nil
}

// checkWindows binds the WINDOW clause for its errors, since some of it may be unused.
func (b *binder) checkWindows(definitions []*pg.Node) {
	seen := map[string]bool{}
	for i, node := range definitions {
		n := node.GetWindowDef()
		if seen[n.Name] {
			b.fail(n.Location, pgerrcode.WindowingError, `window "%s" is already defined`, n.Name)
		}
		seen[n.Name] = true
		b.window(n, definitions[:i])
	}
}

func (b *binder) window(n *pg.WindowDef, definitions []*pg.Node) *tree.Window {
	b.grow(1 + len(definitions))
	if n.Name != "" {
		defer b.repeat()()
	}
	w := &tree.Window{}
	if n.Refname != "" {
		w = b.namedWindow(n.Refname, definitions, n.Location)
		switch {
		case n.PartitionClause != nil:
			b.fail(n.Location, pgerrcode.WindowingError, `cannot override PARTITION BY clause of window "%s"`, n.Refname)
		case n.OrderClause != nil && w.Order != nil:
			b.fail(n.Location, pgerrcode.WindowingError, `cannot override ORDER BY clause of window "%s"`, n.Refname)
		case w.Frame != "":
			b.fail(n.Location, pgerrcode.WindowingError, `cannot copy window "%s" because it has a frame clause`, n.Refname)
		}
	}
	for _, node := range n.OrderClause {
		w.Order = append(w.Order, b.sortKey(b.exprIn(inWindow, node.GetSortBy().Node), node.GetSortBy()))
	}
	for _, node := range n.PartitionClause {
		key := b.resolved(b.exprIn(inWindow, node))
		b.requireEquality(key)
		w.PartitionBy = append(w.PartitionBy, key)
	}
	if n.FrameOptions&frameWritten != 0 {
		b.frame(w, n)
	}
	return w
}

func (b *binder) frame(w *tree.Window, n *pg.WindowDef) {
	switch options := n.FrameOptions; {
	case options&frameRows != 0:
		w.Frame = "rows"
	case options&frameRange != 0:
		w.Frame = "range"
		if (n.StartOffset != nil || n.EndOffset != nil) && len(w.Order) != 1 {
			b.fail(n.Location, pgerrcode.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
		}
	default:
		w.Frame = "groups"
		if w.Order == nil {
			b.fail(n.Location, pgerrcode.WindowingError, "GROUPS mode requires an ORDER BY clause")
		}
	}
	w.Start, w.End = b.frameBound(w, n.FrameOptions, n.StartOffset), b.frameBound(w, n.FrameOptions>>1, n.EndOffset)
	switch options := n.FrameOptions; {
	case options&frameExcludeCurrentRow != 0:
		w.Exclude = "current row"
	case options&frameExcludeGroup != 0:
		w.Exclude = "group"
	case options&frameExcludeTies != 0:
		w.Exclude = "ties"
	}
}

func (b *binder) frameBound(w *tree.Window, options int32, offset *pg.Node) tree.FrameBound {
	switch {
	case options&frameUnboundedPreceding != 0:
		return tree.FrameBound{Kind: "unbounded preceding"}
	case options&frameUnboundedFollowing != 0:
		return tree.FrameBound{Kind: "unbounded following"}
	case options&frameCurrentRow != 0:
		return tree.FrameBound{Kind: "current row"}
	case options&framePreceding != 0:
		return tree.FrameBound{Kind: "preceding", Offset: b.frameOffset(w, offset)}
	}
	return tree.FrameBound{Kind: "following", Offset: b.frameOffset(w, offset)}
}

func (b *binder) frameOffset(w *tree.Window, node *pg.Node) *tree.Expr {
	construct := strings.ToUpper(w.Frame)
	offset := b.exprIn(&clause{name: "window " + construct}, node)
	to := value.Int8
	if w.Frame == "range" {
		to = b.rangeOffsetType(w.Order[0].Expr.Type, offset)
	}
	return b.withoutColumns(b.require(offset, to, construct), construct)
}

// rangeOffsetType is the type of a distance between two values of the type key.
func (b *binder) rangeOffsetType(key value.Type, offset *tree.Expr) value.Type {
	const message = "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s"
	to := key
	switch {
	case key.IsInteger() && !key.Is(value.Int8) && (offset.Type.Is(value.Int4) || offset.Type.Is(value.Int8)):
		to = offset.Type
	case key.IsFloat():
		to = value.Float8
	case key.IsInstant() || key.Is(value.Time) || key.Is(value.Interval) || key.OID == pgtype.TimetzOID:
		to = value.Interval
	case !key.IsExact():
		b.raise(b.at(offset), sqlerr.Unsupported(message, nameOf(key)))
	}
	if !canCoerce(offset.Type, to, builtin.Implicit) {
		b.raise(b.at(offset), sqlerr.Unsupported(message+" and offset type %s", nameOf(key), nameOf(offset.Type)))
	}
	return to
}

func (b *binder) withoutColumns(e *tree.Expr, construct string) *tree.Expr {
	if column := b.columnOf(e, b.level); column != nil {
		b.fail(b.at(column), pgerrcode.InvalidColumnReference, "argument of %s must not contain variables", construct)
	}
	return e
}
