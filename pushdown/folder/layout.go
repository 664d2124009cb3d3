package folder

import (
	"context"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
)

// layout says how to read a file. Files whose layouts are alike are read together.
type layout struct {
	reader  string // DuckDB's table function
	options string
	filter  string // keeps the rows that are neither empty nor totals, if some are
	columns []column
	rows    int64 // of a CSV file
}

// column is a column of a file.
type column struct {
	name string
	typ  value.Type // zero if the file does not tell, as when it has no value there
	sql  string     // gives what can be cast to typ's storage
	// text gives it as it is written, in a file that writes values as text.
	text string
	// digits marks identifiers: text that would be numbers but for their leading zeros.
	digits bool
	// key is that of the key=value folders that give it, if the file does not.
	key string
}

func (l *layout) column(name string) *column {
	for i := range l.columns {
		if l.columns[i].name == name {
			return &l.columns[i]
		}
	}
	return nil
}

// maxName is the length of PostgreSQL's names, in bytes.
const maxName = 63

// columnName spells a heading so that SQL needs no quotes for it: "Order Date" is order_date.
func columnName(heading string) string {
	name := strings.Join(strings.Fields(strings.ToLower(heading)), "_")
	return strings.ToValidUTF8(name[:min(len(name), maxName)], "")
}

// layoutCache remembers the layout of the last version of each file, or what is wrong with it. All sources share one, as a
// project is checked on a source of its own before it is served.
type layoutCache struct {
	known   *lru.Cache[layoutKey, knownLayout]
	reading chan struct{} // held while a file is examined, which for CSV takes all cores anyway
}

type layoutKey struct{ table, path string }

type knownLayout struct {
	file
	layout *layout
	err    error
}

var layouts = newLayoutCache()

func newLayoutCache() *layoutCache {
	known, _ := lru.New[layoutKey, knownLayout](cachedFiles)
	return &layoutCache{known, make(chan struct{}, 1)}
}

func (c *layoutCache) last(p place, path string) (knownLayout, bool) {
	return c.known.Get(layoutKey{p.identity, path})
}

func (s *source) layout(ctx context.Context, p place, f file) (*layout, error) {
	if known, _ := layouts.last(p, f.path); known.file == f {
		return known.layout, known.err
	}
	examine := s.parquetLayout
	if f.format == csv {
		examine = s.csvLayout
		select {
		case layouts.reading <- struct{}{}:
			defer func() { <-layouts.reading }()
		case <-ctx.Done():
			return nil, sqlerr.From(context.Cause(ctx))
		}
		if known, _ := layouts.last(p, f.path); known.file == f {
			return known.layout, known.err
		}
	}
	l, err := examine(ctx, p, f)
	if changed := s.unchanged(f); changed != nil {
		return nil, changed
	}
	if err == nil {
		err = l.checkNames(f)
	}
	if err == nil || sqlerr.Is(err, pgerrcode.BadCopyFileFormat) {
		layouts.known.Add(layoutKey{p.identity, f.path}, knownLayout{f, l, err})
	}
	return l, err
}

func (l *layout) checkNames(f file) error {
	names := map[string]bool{}
	for _, c := range l.columns {
		if names[c.name] {
			return badFile(f.path, "it has two columns named %s; rename one", c.name)
		}
		names[c.name] = true
	}
	return nil
}

// fileGroup is files that are read alike.
type fileGroup struct {
	layout *layout
	files  []file
}

// groups gives the layouts of a table's files, each with its partition columns.
func (s *source) groups(ctx context.Context, c *content) ([]fileGroup, error) {
	var groups []fileGroup
	partitions := partitionColumns(c)
	for _, f := range c.files {
		own, err := s.layout(ctx, c.place, f)
		if err != nil {
			return nil, err
		}
		l := *own
		l.columns = slices.Clip(l.columns)
		for key := range partitionsOf(c, f) {
			if l.column(partitions[key].name) == nil {
				l.columns = append(l.columns, partitions[key])
			}
		}
		i := slices.IndexFunc(groups, func(g fileGroup) bool {
			return g.layout.reader == l.reader && g.layout.options == l.options && g.layout.filter == l.filter && slices.Equal(g.layout.columns, l.columns)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, fileGroup{layout: &l})
		}
		groups[i].files = append(groups[i].files, f)
	}
	return groups, nil
}

// columns gives those of all of a table's files, in the order in which they first appear.
func (s *source) columns(ctx context.Context, c *content) ([]tree.TableColumn, error) {
	groups, err := s.groups(ctx, c)
	if err != nil || len(groups) == 0 {
		return c.Columns, err
	}
	var all layout
	origins := map[string]string{}
	for _, group := range groups {
		for _, found := range group.layout.columns {
			known := all.column(found.name)
			if declared, ok := c.declared(found.name); ok {
				found.typ = declared
			}
			if known == nil {
				all.columns, origins[found.name] = append(all.columns, found), group.files[0].path
			} else if !known.absorb(found) {
				return nil, badFile(group.files[0].path, "column %s is %s, but %s in %s; %s",
					found.name, found.typ, known.typ, origins[found.name], declareHint(found.name))
			}
		}
	}
	for _, declared := range c.Columns {
		if all.column(columnName(declared.Name)) == nil {
			return nil, sqlerr.New(pgerrcode.UndefinedColumn, "table %s declares the column %s, which %s does not have", c.Name, declared.Name, c.Path)
		}
	}
	columns := make([]tree.TableColumn, len(all.columns))
	for i, found := range all.columns {
		if columns[i] = (tree.TableColumn{Name: found.name, Type: found.typ}); found.typ.OID == 0 {
			columns[i].Type = value.Text
		}
	}
	return columns, nil
}

func (p place) declared(name string) (value.Type, bool) {
	for _, c := range p.Columns {
		if columnName(c.Name) == name {
			return c.Type, true
		}
	}
	return value.Type{}, false
}

func declareHint(name string) string {
	return fmt.Sprintf("correct the file, or give the type in the table's option columns, as in {%s: text}", name)
}

// absorb widens c to hold other's values too, if that loses nothing.
func (c *column) absorb(other column) bool {
	if c.typ.OID == 0 || other.digits && c.text != "" && c.typ.IsExact() {
		c.typ, c.digits = other.typ, other.digits
		return true
	}
	if c.digits && other.text != "" && other.typ.IsExact() {
		return true
	}
	wide, ok := widen(c.typ, other.typ)
	if ok {
		c.typ = wide
	}
	return ok
}

// widen finds a type that holds all values of both.
func widen(a, b value.Type) (value.Type, bool) {
	switch {
	case a == b || b.OID == 0:
		return a, true
	case a.IsInteger() && b.IsInteger(), a.IsFloat() && b.IsFloat(), a.IsInstant() && b.IsInstant() && a.Is(value.Timestamptz) == b.Is(value.Timestamptz):
		if a.Size() < b.Size() {
			return b, true
		}
		return a, true
	case !a.IsExact() || !b.IsExact():
		return a, false
	}
	whole, scale := 0, 0
	for _, t := range []value.Type{a, b} {
		width, places, sized := duck.DecimalSize(t)
		if t.IsInteger() {
			width, places = duck.IntegerDigits(t), 0
		} else if !sized {
			return value.Numeric, true
		}
		whole, scale = max(whole, width-places), max(scale, places)
	}
	if whole+scale > duck.MaxDigits {
		return value.Numeric, true
	}
	return duck.Decimal(whole+scale, scale), true
}
