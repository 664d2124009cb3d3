package importer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cubist-db/cubist/catalog/projectfile"
)

// FuzzMetadata replaces one file of a dump, which must then be refused or give a well-formed project file.
func FuzzMetadata(f *testing.F) {
	dir := f.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata/bookshop")))
	paths := must(filepath.Glob(filepath.Join(dir, "*", "*.json")))
	for i, path := range paths {
		f.Add(uint8(i), must(os.ReadFile(path)))
		f.Add(uint8(i), []byte("{}"))
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		path := paths[int(which)%len(paths)]
		original := must(os.ReadFile(path))
		defer func() { must(0, os.WriteFile(path, original, 0o600)) }()
		must(0, os.WriteFile(path, content, 0o600))
		if result, err := Import(dir, Options{Source: "files"}); err == nil {
			if _, err := projectfile.Parse("project.yaml", result.Text); err != nil {
				t.Errorf("%v\nin:\n%s", err, result.Text)
			}
		}
	})
}
