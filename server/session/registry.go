package session

import (
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// maxNamed is the most prepared statements, and the most portals, that one session has.
const maxNamed = 10_000

// registry holds a session's statements or portals by name. Most requests use only the unnamed one.
type registry[T any] struct {
	unnamed *T
	named   map[string]*T
}

func (r *registry[T]) get(name string) *T {
	if name == "" {
		return r.unnamed
	}
	return r.named[name]
}

func (r *registry[T]) put(name string, item *T, plural string) error {
	switch {
	case name == "":
		r.unnamed = item
	case len(r.named) >= maxNamed:
		return sqlerr.New(pgerrcode.ProgramLimitExceeded, "a session can have at most %d %s", maxNamed, plural)
	case r.named == nil:
		r.named = map[string]*T{name: item}
	default:
		r.named[name] = item
	}
	return nil
}

func (r *registry[T]) remove(name string) {
	if name == "" {
		r.unnamed = nil
	}
	delete(r.named, name)
}

func (r *registry[T]) all(yield func(*T) bool) {
	if r.unnamed != nil && !yield(r.unnamed) || len(r.named) == 0 {
		return
	}
	for _, item := range r.named {
		if !yield(item) {
			return
		}
	}
}

func (r *registry[T]) names() []string { return slices.Sorted(maps.Keys(r.named)) }
