package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown/connect"
	"github.com/cubist-db/cubist/server/access"
)

// Application asks for a project file to be applied.
type Application struct {
	Path string `json:"path,omitzero"` // absolute; may be left out for a project that exists
	Text string `json:"text"`
	// DryRun only says what would change.
	DryRun bool `json:"dry_run,omitzero"`
	// DropData allows built data to be dropped. Without it, a plan that would do so is not applied.
	DropData bool `json:"drop_data,omitzero"`
	// Force overrides changes that were made through the server since a file was last applied.
	Force bool `json:"force,omitzero"`
	// Base makes it an edit through the server. It is the exported text that was edited, or empty for a new project, and
	// must still be the project's.
	Base *string `json:"base,omitzero"`

	served bool // it is the file on the server's command line
}

// errUndo takes back an update that was only made to see its effect.
var errUndo = errors.New("not to be applied")

var errDropsEvents = errors.New("the file would drop events of a stream")

// Apply defines a project from its file. After an error nothing has changed.
func (s Caller) Apply(ctx context.Context, a Application) (plan Plan, err error) {
	name := projectfile.NameOf(a.Text)
	if old := s.Catalog.Current().Projects[name]; old != nil {
		a.Text = projectfile.RestoreSecrets(a.Text, old.Text)
		// A folder may be named relative to the file, so only whoever may choose a source can move it.
		if given := a.Path; !s.Allows(access.ChooseSource, "") {
			a.Path = old.Path
			defer func() { err = renamed(err, old.Path, given) }()
		} else if given == "" {
			a.Path = old.Path
		}
	}
	if err := s.checkApplication(s.Catalog.Current(), name, a.Text); err != nil {
		return plan, err
	}
	if plan, err = s.apply(ctx, name, a); plan.Applied || err != nil && !a.DryRun {
		s.Access.Record(s.Who, on("apply a project file", cmp.Or(plan.Project, name), ""), err)
	}
	return plan, err
}

func (s Caller) apply(ctx context.Context, name string, a Application) (plan Plan, err error) {
	if !filepath.IsAbs(a.Path) {
		return plan, sqlerr.New(pgerrcode.InvalidParameterValue, "the path of a project file must be absolute, unlike %q", a.Path)
	}
	if err := projectfile.CheckRestored(a.Path, a.Text); err != nil {
		return plan, fileError(err)
	}
	project, err := connect.Project(ctx, s.Sources, a.Path, a.Text, s.Allows(access.ChooseSource, ""))
	if err != nil {
		return plan, fileError(err)
	}
	if err := s.Builder.CheckBounds(ctx, project); err != nil {
		return plan, err
	}
	err = s.Catalog.Update(func(e *catalog.Edit) error {
		// The project may have changed while its source was asked.
		if err := s.checkApplication(e.Version, name, a.Text); err != nil {
			return err
		}
		old := e.Projects[project.Name]
		if err := checkBase(old, a.Base); err != nil {
			return err
		}
		if old != nil {
			if old.History.Edited && old.Text != a.Text && !a.Force && a.Base == nil {
				return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "project %s was edited through the server since its file was applied", old.Name).
					WithDetail("%s", difference(old, a.Path, a.Text)).
					WithHint("Keep those edits with `cubist export`, or discard them with `cubist apply --force`.")
			}
			project.History = catalog.History{ServedPath: old.History.ServedPath, ServedSum: old.History.ServedSum}
		}
		if a.Base != nil {
			project.History.Edited = true
		} else if a.served || project.History.ServedPath == a.Path {
			project.History = catalog.History{ServedPath: a.Path, ServedSum: checksum(a.Text)}
		}
		e.Define(project)
		plan = planOf(old, e.Projects[project.Name])
		plan.addStreams(e.Version, old, project)
		if err := e.AlignLogs(); err != nil {
			return fileError(err)
		}
		if a.served && plan.dropsEvents {
			return errDropsEvents
		} else if a.DryRun || plan.DropsData && !a.DropData {
			return errUndo
		}
		return nil
	})
	if errors.Is(err, errUndo) {
		return plan, nil
	} else if err != nil {
		return Plan{}, err
	}
	plan.Applied = true
	s.Log.Info().Str("project", project.Name).Str("file", a.Path).Msg("applied")
	for _, change := range plan.Cubes {
		if change.Action != Keep {
			s.Log.Info().Str("project", project.Name).Str("cube", change.Cube).Msgf("%s: %s", change.Action, change.Reason)
		}
	}
	return plan, nil
}

// ApplyServed applies a file on the server's command line, given as its outline, if it has changed since it was last
// applied and the project has not been changed elsewhere. A project that is in the catalog does not need its source.
func (s *Service) ApplyServed(ctx context.Context, file *catalog.Project) error {
	old, path, text := s.Catalog.Current().Projects[file.Name], file.Path, file.Text
	if old != nil {
		history := old.History
		log := s.Log.Warn().Str("project", old.Name).Str("file", path)
		switch elsewhere := history.Edited || history.ServedSum != "" && history.ServedSum != checksum(old.Text); {
		case old.Text == text && old.Path == path && history.ServedPath == path && history.ServedSum == checksum(text):
			return nil
		case old.Text != text && elsewhere:
			log.Msgf("the project was changed elsewhere, and stays so; `cubist apply --force` would apply the file:\n%s", difference(old, path, text))
			return nil
		}
	}
	_, err := s.As(access.System).Apply(ctx, Application{Path: path, Text: text, DropData: true, served: true})
	if errors.Is(err, errDropsEvents) {
		s.Log.Warn().Err(err).Str("project", file.Name).Msg("serving the project as it was last applied; `cubist apply` shows what would go, and asks")
		return nil
	}
	if old != nil && sqlerr.Is(err, "08") {
		s.Log.Warn().Err(err).Str("project", old.Name).Msg("serving the project as it was last applied; run `cubist apply` once its source is back")
		return nil
	}
	return err
}

// fileError makes one error of a project file's faults. It keeps the code of a source that cannot be reached.
func fileError(err error) error {
	code := pgerrcode.InvalidObjectDefinition
	if sqlerr.Is(err, "08") {
		code = pgerrcode.ConnectionFailure
	}
	return sqlerr.New(code, "%w", err)
}

// renamed gives an error that speaks of the server's file at path by the name that its reader knows, or without its folder.
func renamed(err error, path, name string) error {
	if err == nil || !strings.Contains(err.Error()+sqlerr.From(err).Detail, path) {
		return err
	}
	shown, rename := *sqlerr.From(err), strings.NewReplacer(path, cmp.Or(name, filepath.Base(path))).Replace
	shown.Message, shown.Detail = rename(err.Error()), rename(shown.Detail)
	return &shown
}

func checksum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func difference(old *catalog.Project, path, text string) string {
	return udiff.Unified("the server's "+old.Name, path, projectfile.HideSecrets(old.Text), projectfile.HideSecrets(text))
}
