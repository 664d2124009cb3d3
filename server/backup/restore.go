package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown/landed"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/storage"
)

// patience is how long a restore waits for queries and builds to let go of the files that it replaces.
const patience = time.Minute

// Restored says what a restore has put in place.
type Restored struct {
	Taken    time.Time `json:"taken_at"`
	Projects []string  `json:"projects"`
	Users    int       `json:"users"`
	Segments int       `json:"segments"`
	// Unfit counts the segments that were left out because their cube binds otherwise here, as on another source.
	Unfit int `json:"segments_left_out"`
}

// Restore replaces the server's projects and users with those of a backup, which is checked first. The caller's own
// login stays as it is.
func Restore(ctx context.Context, s admin.Caller, from io.Reader) (result Restored, err error) {
	err = s.Change(access.Operate, access.Event{Action: "restore"}, func() error {
		dir, err := os.MkdirTemp(s.TempDir, "restore")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		head, err := unpack(from, dir)
		if err != nil {
			return err
		}
		restored, err := s.Catalog.Read(head.Catalog)
		if err != nil {
			return sqlerr.New(pgerrcode.InvalidObjectDefinition, "cannot restore: %w", err)
		}
		if result = summarize(head, restored); head.Data {
			return restoreData(ctx, s, restored, dir)
		}
		return s.Catalog.Update(func(e *catalog.Edit) error {
			maps.DeleteFunc(e.Projects, func(name string, _ *catalog.Project) bool { return restored.Projects[name] == nil })
			for _, project := range restored.Projects {
				e.Define(project) // a cube that is defined as it was keeps the data that it has now
			}
			replaceUsers(e, s.Who, restored.Users)
			return nil
		})
	})
	return result, err
}

func summarize(head *manifest, restored *catalog.Version) Restored {
	result := Restored{Taken: head.Taken, Projects: slices.AppendSeq([]string{}, maps.Keys(restored.Projects)), Users: len(restored.Users)}
	slices.Sort(result.Projects)
	for _, project := range restored.Projects {
		for _, cube := range project.Serving() {
			result.Segments += len(cube.Segments)
		}
	}
	for key := range head.Catalog.Records {
		if strings.HasPrefix(key, "segment/") {
			result.Unfit++
		}
	}
	result.Unfit -= result.Segments
	return result
}

func replaceUsers(e *catalog.Edit, caller *access.Principal, users map[string]*catalog.User) {
	var kept []*catalog.User
	if own := e.Users[caller.Name]; own != nil {
		kept = access.Holders(e.Version, own)
	}
	clear(e.Users)
	for name, user := range users {
		user.CookieKey, e.Users[name] = rand.Text(), user // whoever has the file cannot make cookies with it
	}
	for _, user := range kept {
		e.Users[user.Name] = user
	}
}

// restoreData empties the store and then fills it, since one cube's files of two histories cannot stand side by side.
// In between, queries are answered by the source.
func restoreData(ctx context.Context, s admin.Caller, restored *catalog.Version, dir string) error {
	archive, err := archiveOf(s)
	if err != nil {
		return err
	}
	cubes := restored.Stored()
	events := filepath.Join(dir, landedFolder)
	if err := errors.Join(archive.CheckExport(ctx, dir, cubes), landed.CheckExport(events, restored.Logs)); err != nil {
		return errDamaged(err)
	}
	release, err := s.Landed.Import(ctx, events, restored.Logs)
	defer release()
	if err != nil {
		return err
	}
	enable, err := vacate(s)
	if err != nil {
		return err
	}
	publish := func() error {
		if err := archive.Import(dir, cubes); err != nil {
			return err
		}
		return s.Catalog.Update(func(e *catalog.Edit) error {
			e.Projects, e.Logs = restored.Projects, maps.Clone(restored.Logs)
			replaceUsers(e, s.Who, restored.Users)
			return nil
		})
	}
	// The old data has gone, so a client that leaves now must not stop it.
	ctx = context.WithoutCancel(ctx)
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err = s.Builder.Adopt(ctx, publish); err == nil {
			return nil
		} else if !errors.Is(err, storage.ErrOccupied) || time.Now().After(deadline) {
			return errors.Join(err, s.Catalog.Update(enable))
		}
	}
}

// vacate drops all cubes' data and keeps them from being built. enable lets them be built again.
func vacate(s admin.Caller) (enable func(*catalog.Edit) error, err error) {
	disabled := map[[2]string]bool{}
	err = s.Catalog.Update(func(e *catalog.Edit) error {
		return e.EachCube(func(project, cube string) error {
			disabled[[2]string{project, cube}] = e.Projects[project].Cube(cube).Disabled
			return errors.Join(e.SetDisabled(project, cube, true), e.Purge(project, cube))
		})
	})
	if err != nil {
		return nil, err
	}
	for _, job := range s.Builder.Jobs("") {
		if job.State.Active() || job.State == catalog.JobPaused {
			_, _ = s.Builder.Discard(job.ID) // it may have just ended
		}
	}
	return func(e *catalog.Edit) error {
		return e.EachCube(func(project, cube string) error {
			return e.SetDisabled(project, cube, disabled[[2]string{project, cube}])
		})
	}, nil
}
