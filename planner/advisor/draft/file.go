package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/pushdown"
)

// SourceVariable stands in a drafted file for a source whose URL holds a password.
const SourceVariable = "${SOURCE_URL}"

// Request says what to draft a project file from.
type Request struct {
	// Source is a URL, or the path of a folder.
	Source string `json:"source"`
	// Fact names the fact table, perhaps with its schema. If it is empty the largest table is taken.
	Fact string `json:"fact_table,omitzero"`
	// Schemas hold the tables to look at, besides that of Fact. The default is public.
	Schemas []string `json:"schemas,omitzero"`
}

// File drafts a whole project file.
func File(ctx context.Context, sources *pushdown.Sources, request Request) (string, error) {
	here, err := filepath.Abs("project.yaml")
	if err != nil {
		return "", err
	}
	outline, err := bind.Read(here, "project: draft\nsource: "+modelfile.Scalar(request.Source))
	if fault := new(projectfile.Error); errors.As(err, &fault) {
		return "", sqlerr.New(pgerrcode.InvalidParameterValue, "%s", fault.Cause).WithHint("%s", fault.Suggestion)
	} else if err != nil {
		return "", err
	}
	source, err := sources.Open(&outline.Outline)
	if err != nil {
		return "", err
	}
	defer source.Close()
	patterns := request.patterns()
	schema, err := source.Describe(ctx, patterns)
	if err != nil {
		return "", err
	}
	if len(schema.Tables) == 0 {
		return "", sqlerr.New(pgerrcode.UndefinedTable, "the source has no table that Cubist may read in the schema %s", patterns[0].Schema).
			WithHint("Name another schema, or the fact table as SCHEMA.TABLE.")
	}
	fact, err := FindTable(schema, request.Fact)
	if err != nil {
		return "", err
	}
	model, err := Model(ctx, star.NewReader(source, schema, value.DefaultSettings(schema.TimeZone)), fact)
	if err != nil {
		return "", err
	}
	return header(outline.Outline.Source.URL, schema) + modelfile.Write([]modelfile.Model{model}), nil
}

func (r Request) patterns() (patterns []pushdown.TablePattern) {
	schemas := slices.Clone(r.Schemas)
	if parts, _ := builtin.SplitIdentifier(r.Fact); len(parts) == 2 {
		schemas = append(schemas, parts[0])
	}
	for _, schema := range schemas {
		patterns = append(patterns, pushdown.TablePattern{Schema: schema})
	}
	if len(r.Schemas) == 0 {
		patterns = append(patterns, pushdown.TablePattern{Schema: "public"})
	}
	return patterns
}

// FindTable finds a table by its name, as SQL or as the source spells it. An empty name gives nil.
func FindTable(schema *tree.Schema, name string) (*tree.Table, error) {
	if name == "" {
		return nil, nil
	}
	parts, rest := builtin.SplitIdentifier(name)
	var names []string
	for _, spelling := range []string{name, strings.Join(parts, ".") + rest} {
		for _, table := range schema.Tables {
			if table.Name == spelling || table.String() == spelling {
				return table, nil
			}
			names = append(names, table.Name)
		}
	}
	err := sqlerr.New(pgerrcode.UndefinedTable, "there is no table %s that Cubist may read", name)
	if nearest, ok := suggest.Nearest(name, names); ok {
		return nil, err.WithHint("Did you mean %s?", nearest)
	}
	return nil, err
}

func header(source string, schema *tree.Schema) string {
	name, line := filepath.Base(source), modelfile.Scalar(source)
	if address, err := url.Parse(source); !filepath.IsAbs(source) {
		if name, line = "", SourceVariable+"  # set it to the URL, which holds a password"; err == nil {
			name = path.Base(address.Path)
			if _, secret := address.User.Password(); !secret && !strings.Contains(strings.ToLower(address.RawQuery), "password") {
				line = modelfile.Scalar(source)
			}
		}
	}
	var visible []string
	for _, table := range schema.Tables {
		if pattern := "  - " + modelfile.Scalar(builtin.QuoteIdentifier(table.Schema)+".*") + "\n"; !slices.Contains(visible, pattern) {
			visible = append(visible, pattern)
		}
	}
	return fmt.Sprintf(`# A draft from the source's keys and a sample of its rows. Serve it with: cubist serve FILE
project: %s  # the database that clients connect to
source: %s
# Clients see only the model's tables. To show them all:
# tables:
# %s
advisor: suggest  # cubist advise shows what your queries lack; auto builds it
`, modelfile.Scalar(modelfile.Name(cmp.Or(name, "data"))), line, strings.TrimSuffix(strings.Join(visible, "# "), "\n"))
}
