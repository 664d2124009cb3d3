package folder

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// prune leaves out the files whose paths show that none of their rows meets the filters. DuckDB does so only for the
// plainest ones.
func (s *source) prune(c *content, group fileGroup, table *tree.Table, filters []*tree.Expr, env *eval.Env) []file {
	keys := map[int]string{} // of the columns that a path gives, by position
	for i, wanted := range table.Columns {
		if found := group.layout.column(wanted.Name); found != nil && found.key != "" {
			keys[i] = found.key
		} else if wanted.Name == pathColumn {
			keys[i] = ""
		}
	}
	var tests []eval.Func
	for _, filter := range filters {
		if filter.Contains(func(e *tree.Expr) bool { _, known := keys[e.Index]; return e.Kind == tree.Column && !known }) {
			continue
		}
		if test, ok := eval.Compile(filter, env); ok {
			tests = append(tests, test)
		}
	}
	if tests == nil {
		return group.files
	}
	row := make([]value.Value, len(table.Columns))
	return slices.DeleteFunc(group.files, func(f file) bool {
		texts := maps.Collect(partitionsOf(c, f))
		for i, key := range keys {
			text, err := url.PathUnescape(texts[key])
			switch {
			case key == "":
				row[i] = value.OfText(filepath.Join(s.root, f.path))
			case isNullPartition(texts[key]):
				row[i] = value.Null
			case err == nil:
				row[i], err = value.ParseText(table.Columns[i].Type, text, &env.Settings)
			}
			if err != nil || table.Columns[i].Type.Is(value.Timestamptz) { // whose zone is not the session's
				return false
			}
		}
		return slices.ContainsFunc(tests, func(test eval.Func) bool {
			holds, err := test(row)
			return err == nil && !holds.IsTrue()
		})
	})
}
