// Package builtin owns the allow-list: the functions, operators and casts of PostgreSQL that a query may use. A table
// beside an SQL file of the same name is its result on PostgreSQL 15.
package builtin

//go:generate go test -run TestTablesAgreeWithPostgreSQL -regenerate

import (
	_ "embed"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Kind says how a Routine is called.
type Kind byte

// The kinds of routine.
const (
	Function     Kind = 'f'
	Operator     Kind = 'o'
	Aggregate    Kind = 'a'
	OrderedSet   Kind = 's'
	Hypothetical Kind = 'h'
	Window       Kind = 'w'
)

// Routine is one signature of a function, aggregate or operator. Types are OIDs.
type Routine struct {
	Name       string
	Kind       Kind
	Volatility tree.Volatility
	Strict     bool
	ReturnsSet bool
	Result     uint32
	Args       []uint32
	Variadic   uint32 // the type that the last argument may be repeated as
	ArgNames   []string
	Defaults   []string // literals for the last arguments
	Outputs    []tree.RelColumn
	DirectArgs int // of an ordered-set aggregate
	since      int // the first major version that has it, if that is after 15
}

// Context says where a cast applies unasked. Each includes those before it.
type Context byte

// The contexts.
const (
	Implicit Context = iota
	Assignment
	Explicit
)

// Cast is a row of pg_cast.
type Cast struct {
	Context    Context
	Volatility tree.Volatility
}

var (
	//go:embed routines.tsv
	routineTable string
	//go:embed extras.tsv
	extraTable string // Cubist's own aggregates
	//go:embed later.tsv
	laterTable string // rows as those of routines.tsv, then the version after 15 that brought the function
	//go:embed casts.tsv
	castTable string
	//go:embed names.tsv
	nameTable string
)

var volatilities = map[string]tree.Volatility{"i": tree.Immutable, "s": tree.Stable, "c": tree.Clock, "v": tree.Volatile, "y": tree.System}

var typesByName = sync.OnceValue(func() map[string]uint32 {
	types := make(map[string]uint32, len(value.BuiltinTypes))
	for _, info := range value.BuiltinTypes {
		types[info.Name] = info.OID
	}
	return types
})

var (
	routines      = sync.OnceValue(func() map[string][]*Routine { return readRoutines(routineTable + extraTable) })
	laterRoutines = sync.OnceValue(func() map[string][]*Routine { return readRoutines(laterTable) })
)

func readRoutines(table string) map[string][]*Routine {
	types, byName := typesByName(), map[string][]*Routine{}
	for f := range rows(table) {
		r := &Routine{
			Name: f[0], Kind: Kind(f[1][0]), Volatility: volatilities[f[2]], Strict: f[3] == "t", ReturnsSet: f[4] == "t",
			Result: types[f[5]], Variadic: types[f[7]], ArgNames: strings.Fields(f[8]), Defaults: strings.Fields(f[9]),
		}
		for name := range strings.FieldsSeq(f[6]) {
			r.Args = append(r.Args, types[name])
		}
		for words := strings.Fields(f[10]); len(words) > 0; words = words[2:] {
			r.Outputs = append(r.Outputs, tree.RelColumn{Name: words[0], Type: value.Type{OID: types[words[1]]}})
		}
		r.DirectArgs, _ = strconv.Atoi(f[11])
		if len(f) > 12 {
			r.since, _ = strconv.Atoi(f[12])
		}
		byName[r.Name] = append(byName[r.Name], r)
	}
	return byName
}

var casts = sync.OnceValue(func() map[uint64]Cast {
	types, byTypes := typesByName(), map[uint64]Cast{}
	for f := range rows(castTable) {
		byTypes[pair(types[f[0]], types[f[1]])] = Cast{Context(strings.Index("iae", f[2])), volatilities[f[3]]}
	}
	return byTypes
})

func pair(from, to uint32) uint64 { return uint64(from)<<32 | uint64(to) }

func rows(table string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(table) {
			if !yield(strings.Split(strings.TrimSuffix(line, "\n"), "\t")) {
				return
			}
		}
	}
}

// Routines lists the allowed signatures of a function or operator.
func Routines(name string) []*Routine { return routines()[name] }

// RoutinesOf is Routines for a source that may be a later PostgreSQL than 15, such as "17.2", and have more functions.
func RoutinesOf(serverVersion, name string) []*Routine {
	if later := laterRoutines()[name]; later != nil {
		var major int
		if _, err := fmt.Sscanf(serverVersion, "%d", &major); err == nil && major >= later[0].since {
			return later
		}
	}
	return Routines(name)
}

// Names lists the allowed functions and operators, in order.
func Names() []string { return slices.Sorted(maps.Keys(routines())) }

// FindCast finds the cast between two types.
func FindCast(from, to uint32) (Cast, bool) {
	cast, ok := casts()[pair(from, to)]
	return cast, ok
}

// Type finds a built-in type by its name in pg_type.
func Type(name string) (value.Type, bool) {
	oid, ok := typesByName()[name]
	return value.Type{OID: oid}, ok
}

// Exists reports whether PostgreSQL has a function of this name, allowed or not.
func Exists(name string) bool { return strings.Contains(nameTable, "\n"+name+"\n") }
