// Package manual_test checks the Markdown files against the product: their links, the names in them, and their examples.
package manual_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type page struct {
	prose  string // without the blocks
	blocks []block
}

// block is fenced code. Its tag follows the language: docs/testing.md lists them.
type block struct{ language, tag, text string }

var fence = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$")

// readPages gives each Markdown file by its path from the root.
func readPages(t *testing.T) map[string]page {
	pages := map[string]page{}
	for _, pattern := range []string{"*.md", "docs/*.md", "e2e/*/*.md", "examples/*/*.md"} {
		paths, err := fs.Glob(os.DirFS(harness.Root()), pattern)
		harness.Must(t, err)
		for _, path := range paths {
			text := harness.ReadFile(t, filepath.Join(harness.Root(), path))
			p := page{prose: fence.ReplaceAllString(text, "")}
			for _, match := range fence.FindAllStringSubmatch(text, -1) {
				p.blocks = append(p.blocks, block{match[1], match[2], match[3]})
			}
			pages[path] = p
		}
	}
	return pages
}

var (
	link        = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)\s]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func (p page) hasAnchor(anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksResolve(t *testing.T) {
	pages := readPages(t)
	for path, p := range pages {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(filepath.Join(harness.Root(), target)); err != nil || match[2] != "" && !pages[target].hasAnchor(match[2]) {
				t.Errorf("%s: %s leads nowhere", path, match[0][1:])
			}
		}
		if name, inManual := strings.CutPrefix(path, "docs/"); inManual && !strings.Contains(pages["README.md"].prose, "(docs/"+name+")") {
			t.Errorf("README.md does not list %s", path)
		}
	}
}

// goFile matches `dir/file.go`, and the names that may follow it in brackets.
var goFile = regexp.MustCompile("`(\\w+/[\\w/]+\\.go)`(?: \\(((?:`\\w+`,?\\s?)+)\\))?")

func TestNamedCodeExists(t *testing.T) {
	for path, p := range readPages(t) {
		for _, match := range goFile.FindAllStringSubmatch(p.prose, -1) {
			code, err := os.ReadFile(filepath.Join(harness.Root(), match[1]))
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
			for _, name := range regexp.MustCompile(`\w+`).FindAllString(match[2], -1) {
				if !regexp.MustCompile(`(?m)^(func (\(.*?\) )?|var |type )` + name + `\b`).Match(code) {
					t.Errorf("%s: %s does not declare %s", path, match[1], name)
				}
			}
		}
	}
}
