package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cubist-db/cubist/server/kylin/metadata"
)

const maxFileBytes = 8 << 20

// file is one JSON file of a dump.
type file[T any] struct {
	place
	content T
}

// dump is what a metadata folder holds of one project.
type dump struct {
	tables []file[metadata.Table]
	topics []file[metadata.Topic]
	models []file[metadata.Model]
	cubes  []file[metadata.Cube]
}

func (im *importer) readDump(dir string) (*dump, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	projects := readFolder[metadata.Project](im, dir, "project")
	d := &dump{
		tables: readFolder[metadata.Table](im, dir, "table"),
		topics: append(readFolder[metadata.Topic](im, dir, "kafka"), readFolder[metadata.Topic](im, dir, "streaming_v2")...),
		models: readFolder[metadata.Model](im, dir, "model_desc"),
		cubes:  readFolder[metadata.Cube](im, dir, "cube_desc"),
	}
	instances := readFolder[metadata.Instance](im, dir, "cube")
	if err := im.failure(); err != nil {
		return nil, err
	}
	if len(d.tables)+len(d.models)+len(d.cubes) == 0 {
		return nil, fmt.Errorf("%s has no JSON files in table, model_desc or cube_desc: give the folder that Kylin's `metastore.sh backup` wrote", dir)
	}
	if err := im.chooseProject(projects, d.tables); err != nil {
		return nil, err
	}
	d.tables, d.topics = ofProject(d.tables, im.Project), ofProject(d.topics, im.Project)
	d.models = withoutDrafts(im, "model", d.models, func(m metadata.Model) (string, bool) { return m.Name, m.Draft })
	d.cubes = withoutDrafts(im, "cube", d.cubes, func(c metadata.Cube) (string, bool) { return c.Name, c.Draft })
	d.cubes = namedAs(instances, d.cubes)
	orphans := slices.DeleteFunc(slices.Clone(d.cubes), func(c file[metadata.Cube]) bool { return d.hasModel(c.content.Model) })
	for _, project := range projects {
		if project.content.Name == im.Project {
			im.keepMembers(d, project)
		}
	}
	for _, cube := range orphans {
		if d.hasCube(cube.content.Name) {
			im.fault(cube.at("model_name"), "model_desc has no model %q", cube.content.Model)
		}
	}
	return d, nil
}

func (d *dump) hasModel(name string) bool {
	return slices.ContainsFunc(d.models, func(m file[metadata.Model]) bool { return strings.EqualFold(m.content.Name, name) })
}

func (d *dump) hasCube(name string) bool {
	return slices.ContainsFunc(d.cubes, func(c file[metadata.Cube]) bool { return strings.EqualFold(c.content.Name, name) })
}

// projectOf reads the project from a file name such as DB.TABLE--PROJECT.json.
func projectOf(path string) string {
	_, project, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "--")
	return project
}

func (im *importer) chooseProject(projects []file[metadata.Project], tables []file[metadata.Table]) error {
	var names []string
	for _, project := range projects {
		if project.content.Name == "" {
			im.fault(project.at("name"), "is missing")
		}
		names = append(names, project.content.Name)
	}
	for _, table := range tables {
		if name := projectOf(table.file); name != "" && len(projects) == 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, im.Project) }); {
	case len(names) == 0:
		im.Project = cmp.Or(im.Project, "kylin")
	case i >= 0 || len(names) == 1 && im.Project == "":
		im.Project = names[max(i, 0)]
	default:
		return fmt.Errorf("choose one of the dump's projects with --project: %s", strings.Join(names, ", "))
	}
	return nil
}

// ofProject keeps a project's own files, followed by those that all projects share.
func ofProject[T any](files []file[T], project string) []file[T] {
	of := func(project string) []file[T] {
		return slices.DeleteFunc(slices.Clone(files), func(f file[T]) bool { return !strings.EqualFold(projectOf(f.file), project) })
	}
	return append(of(project), of("")...)
}

func withoutDrafts[T any](im *importer, kind string, files []file[T], describe func(T) (name string, draft bool)) []file[T] {
	paths := map[string]string{}
	return slices.DeleteFunc(files, func(f file[T]) bool {
		switch name, draft := describe(f.content); {
		case draft:
			im.note(kind+" "+name, "It is a draft, and is left out.")
		case name == "":
			im.fault(f.at("name"), "is missing")
		case paths[strings.ToLower(name)] != "":
			im.fault(f.at("name"), "%s is also the %s in %s", name, kind, paths[strings.ToLower(name)])
		default:
			paths[strings.ToLower(name)] = f.file
			return false
		}
		return true
	})
}

// namedAs gives each definition the name of the cube that uses it, which is the one that scripts know. It is rarely another.
func namedAs(instances []file[metadata.Instance], definitions []file[metadata.Cube]) (cubes []file[metadata.Cube]) {
	for _, definition := range definitions {
		before := len(cubes)
		for _, instance := range instances {
			if strings.EqualFold(instance.content.Descriptor, definition.content.Name) && instance.content.Name != "" {
				cubes = append(cubes, definition)
				cubes[len(cubes)-1].content.Name = instance.content.Name
			}
		}
		if len(cubes) == before {
			cubes = append(cubes, definition)
		}
	}
	return cubes
}

// keepMembers leaves in a dump what a project lists.
func (im *importer) keepMembers(d *dump, project file[metadata.Project]) {
	lists := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
	}
	for i, name := range project.content.Models {
		if !d.hasModel(name) {
			im.fault(project.at("models[%d]", i), "model_desc has no model %q", name)
		}
	}
	var cubes []string
	for i, realization := range project.content.Realizations {
		if realization.Type != "CUBE" {
			im.note(strings.ToLower(realization.Type)+" "+realization.Name, "It is left out: each query goes to the cube that suits it best.")
		} else if cubes = append(cubes, realization.Name); !d.hasCube(realization.Name) {
			im.fault(project.at("realizations[%d]", i), "cube_desc has no cube %q", realization.Name)
		}
	}
	d.cubes = slices.DeleteFunc(d.cubes, func(c file[metadata.Cube]) bool { return !lists(cubes, c.content.Name) })
	models := slices.Clone(project.content.Models)
	for _, cube := range d.cubes {
		models = append(models, cube.content.Model)
	}
	d.models = slices.DeleteFunc(d.models, func(m file[metadata.Model]) bool { return !lists(models, m.content.Name) })
	d.tables = slices.DeleteFunc(d.tables, func(t file[metadata.Table]) bool {
		return projectOf(t.file) == "" && !lists(project.content.Tables, identityOf(&t.content))
	})
}

func readFolder[T any](im *importer, dir, folder string) (files []file[T]) {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		im.fault(place{file: filepath.Join(dir, folder)}, "%v", errors.Unwrap(err))
	}
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".json") && !strings.HasPrefix(entry.Name(), ".") {
			f := file[T]{place: place{file: filepath.Join(dir, folder, entry.Name())}}
			if data, err := readText(f.file); err != nil {
				im.fault(f.place, "%v", err)
			} else {
				im.decode(f.place, data, &f.content)
			}
			files = append(files, f)
		}
	}
	return files
}

func readText(path string) ([]byte, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(opened, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case len(data) > maxFileBytes:
		return nil, fmt.Errorf("the file is larger than %d MB", maxFileBytes>>20)
	case !utf8.Valid(data):
		return nil, errors.New("the file is not UTF-8 text")
	}
	return data, err
}

var (
	// Kylin's templates leave these two for its installer to fill in. Nothing here reads them.
	unusedPlaceholder = regexp.MustCompile(`("(?:engine|storage)_type"\s*:\s*)%\w+%`)
	placeholder       = regexp.MustCompile(`^%\w+%`)
)

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Bool: "true or false", reflect.Int64: "a whole number", reflect.Slice: "a list",
}

func (im *importer) decode(at place, data []byte, into any) {
	data = unusedPlaceholder.ReplaceAll(data, []byte("${1}0"))
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		im.fault(at.at("%s", strings.TrimPrefix(wrong.Field, "Entity.")), "must be %s, not %s", cmp.Or(jsonKinds[wrong.Type.Kind()], "an object"), wrong.Value)
	} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset := max(0, syntax.Offset-1)
		at = at.at("line %d", 1+bytes.Count(data[:offset], []byte("\n")))
		if name := placeholder.Find(data[offset:]); name != nil {
			im.fault(at, "the placeholder %s has not been filled in", name)
		} else {
			im.fault(at, "this is not valid JSON: %v", err)
		}
	} else if err != nil {
		im.fault(at, "%v", err)
	}
}
