package admin

import (
	"context"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/realization"
)

// checkBase refuses an edit of a file that is no longer the project's.
func checkBase(old *catalog.Project, base *string) error {
	switch {
	case base == nil, old == nil && *base == "", old != nil && projectfile.HideSecrets(old.Text) == *base:
		return nil
	case old != nil && *base == "":
		return sqlerr.New(pgerrcode.DuplicateObject, "project %q already exists", old.Name)
	}
	return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "the project has changed since this edit began").WithHint("Nothing was saved. Try again.")
}

// editFile applies a change to a project's file, unless that would drop built data.
func (s Caller) editFile(ctx context.Context, project string, change func(file projectfile.Node) error) error {
	base, err := s.Export(project)
	if err != nil {
		return err
	}
	file, err := projectfile.Open(project, base)
	if err != nil {
		return fileError(err)
	}
	if err := change(file); err != nil {
		return err
	}
	text, err := file.YAML()
	if err != nil {
		return err
	}
	plan, err := s.Apply(ctx, Application{Text: text, Base: &base})
	if err == nil && !plan.Applied {
		return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "this change would drop built data").WithHint("Make it in the project file.")
	}
	return err
}

// Extend adds to a cube what the fixes of a miss name. Each is a realization.Reason's Fix that is an addition.
func (s Caller) Extend(ctx context.Context, project, cube string, fixes []string) error {
	return s.editFile(ctx, project, func(file projectfile.Node) error {
		for _, model := range file.Get("models").Items() {
			if i := model.Get("cubes").Index(cube); i >= 0 {
				return extend(model.Get("cubes").Items()[i], fixes)
			}
		}
		return sqlerr.New(pgerrcode.UndefinedObject, "the project file has no cube %q", cube)
	})
}

func extend(cube projectfile.Node, fixes []string) error {
	for _, fix := range fixes {
		list, item, ok := realization.Addition(fix)
		if !ok {
			return sqlerr.New(pgerrcode.InvalidParameterValue, "%q adds nothing to a cube", fix)
		}
		// The item stems from a query, which anyone may have written.
		parsed, err := projectfile.Open("the fix", "item: "+strings.ReplaceAll(projectfile.Literal(item), "\n", "\n\n  "))
		if err != nil {
			return fileError(err)
		}
		cube.Append(list, parsed.Get("item"))
	}
	return nil
}
