// Package importer owns the way from an Apache Kylin metadata dump to a project file.
package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/server/kylin/metadata"
)

// Options say what to import.
type Options struct {
	// Project chooses one of a dump's projects. Where the dump names none, it names the result.
	Project string
	Source  string
	// SkipStreams comments out the streaming tables and their models.
	SkipStreams bool
}

// Result is an imported project.
type Result struct {
	Text  string // the project file
	Notes []Note
}

// Note says what was changed or left out, and why.
type Note struct{ Subject, Text string }

// importer collects faults and goes on, so that one run reports them all.
type importer struct {
	Options
	tables []*table
	notes  []Note
	faults []string
}

// place is a field of a file.
type place struct{ file, field string }

func (p place) at(format string, args ...any) place {
	p.field = strings.TrimPrefix(p.field+fmt.Sprintf(format, args...), ".")
	return p
}

func (im *importer) fault(at place, format string, args ...any) {
	where := strings.TrimSuffix(at.file+": "+at.field, ": ")
	if fault := where + ": " + fmt.Sprintf(format, args...); len(im.faults) < maxFaults && !slices.Contains(im.faults, fault) {
		im.faults = append(im.faults, fault)
	}
}

const maxFaults = 50

func (im *importer) note(subject, format string, args ...any) {
	im.notes = append(im.notes, Note{subject, fmt.Sprintf(format, args...)})
}

func (im *importer) failure() error {
	if im.faults == nil {
		return nil
	}
	return errors.New(strings.Join(im.faults, "\n"))
}

// Import reads the dump in dir. Each line of its error names a file and a field.
func Import(dir string, options Options) (Result, error) {
	im := &importer{Options: options}
	d, err := im.readDump(dir)
	if err != nil {
		return Result{}, err
	}
	for _, stored := range d.tables {
		im.addTable(stored, d.topics)
	}
	if err := im.failure(); err != nil {
		return Result{}, err
	}
	var models []*model
	for _, stored := range d.models {
		m := im.newModel(stored)
		for _, cube := range d.cubes {
			if m != nil && strings.EqualFold(cube.content.Model, m.name) {
				m.cubes = append(m.cubes, m.newCube(cube))
			}
		}
		models = append(models, m)
	}
	if err := im.failure(); err != nil {
		return Result{}, err
	}
	im.noteDefaults(d.cubes)
	return Result{Text: im.write(models), Notes: im.notes}, nil
}

func (im *importer) noteDefaults(cubes []file[metadata.Cube]) {
	if len(cubes) == 0 {
		return
	}
	const subject = "all cubes"
	im.note(subject, "Encodings, dictionaries, column families, engine and storage types are left out: Cubist chooses these itself.")
	im.note(subject, "They build and refresh by themselves. Add `refresh: manual` to build one only when told, as in Kylin.")
	im.note(subject, "Groups give the candidates, and the most useful cuboids are built within a budget. `budget: unlimited` builds them all, as in Kylin.")
}
