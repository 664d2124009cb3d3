package admin

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
)

// checkApplication refuses a file that reaches further than the caller may. For anyone but a server administrator, it
// reads no variable and asks no source that the project's present file does not.
func (s Caller) checkApplication(v *catalog.Version, name, text string) error {
	if s.Allows(access.ChooseSource, "") {
		return nil
	}
	if err := s.Check(access.Design, name); err != nil {
		return err
	}
	old, err := findProject(v, name)
	if err != nil {
		return err
	}
	refuse := func(format string, args ...any) error {
		if err := s.Check(access.ChooseSource, name); err != nil {
			return sqlerr.From(err).WithHint(format, args...)
		}
		return nil
	}
	allowed := map[[2]string]bool{}
	for _, setting := range projectfile.Privileged(old.Text) {
		allowed[[2]string{setting.Keys, setting.Text}] = true
	}
	for _, setting := range projectfile.Privileged(text) {
		if !allowed[[2]string{setting.Keys, setting.Text}] {
			return refuse("Leave %s, on line %d, as the server has it.", setting.Keys, setting.Line)
		}
	}
	draft, err := bind.Read(old.Path, text)
	if err != nil {
		return fileError(err)
	}
	if widening := widens(old, &draft.Outline); widening != "" {
		return refuse("The file %s.", widening)
	}
	if err := s.checkBuildLimits(old, text); err != nil {
		return err
	}
	if draft.Outline.Pushdown != old.Pushdown {
		return s.Check(access.Configure, name)
	}
	return nil
}

// checkBuildLimits refuses a build that may take more of the server than both its own settings and a cube of old allow.
func (s Caller) checkBuildLimits(old *catalog.Project, text string) error {
	most := s.Builder.Limits()
	for _, cube := range old.Cubes {
		most.Memory, most.Workers = max(most.Memory, cube.Memory), max(most.Workers, cube.Workers)
	}
	file, err := projectfile.Parse(old.Path, text)
	if err != nil {
		return fileError(err)
	}
	for _, model := range file.Models {
		for _, cube := range model.Cubes {
			if build := cube.Build; build.Memory.Value <= most.Memory && build.Workers.Value <= most.Workers {
				continue
			} else if err := s.Check(access.ExceedBuildLimits, old.Name); err != nil {
				return sqlerr.From(err).WithHint("Keep the build of cube %s, on line %d, within %s and %d workers.",
					cube.Name.Value, build.Line, humanize.IBytes(uint64(most.Memory)), most.Workers)
			}
		}
	}
	return nil
}

// widens says how next could show something that old does not. It does not depend on which hidden tables exist.
func widens(old, next *catalog.Project) string {
	if next.Name != old.Name || next.Source.URL != old.Source.URL {
		return "names another source"
	}
	if !reflect.DeepEqual(next.Source.Files, old.Source.Files) {
		return "changes how files are read"
	}
	if !reflect.DeepEqual(next.Source.Streams, old.Source.Streams) {
		return "changes the streams"
	}
	for _, pattern := range next.Source.Tables {
		if pattern.Name == "" && !slices.Contains(old.Source.Tables, pattern) {
			return fmt.Sprintf("names the whole schema %s", pattern.Schema)
		} else if !slices.ContainsFunc(old.Schema.Tables, pattern.Matches) {
			return fmt.Sprintf("names %s.%s, which is not among the project's tables", pattern.Schema, pattern.Name)
		}
	}
	for _, pattern := range next.Source.Shared {
		if !slices.Contains(old.Source.Shared, pattern) {
			return "accepts row-level security where the server's does not"
		}
	}
	return ""
}
