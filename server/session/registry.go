package session

import (
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// A session has at most maxNamed prepared statements, with maxNamedBytes of text, and as much in portals and their arguments.
const (
	maxNamed      = 10_000
	maxNamedBytes = 64 << 20
)

// registry holds a session's statements or portals by name. Most requests use only the unnamed one.
type registry[T any] struct {
	unnamed *T
	named   map[string]entry[T]
	bytes   int
}

type entry[T any] struct {
	item  *T
	bytes int
}

func (r *registry[T]) get(name string) *T {
	if name == "" {
		return r.unnamed
	}
	return r.named[name].item
}

func (r *registry[T]) put(name string, item *T, bytes int, plural string) error {
	if name == "" {
		r.unnamed = item
		return nil
	}
	switch bytes += len(name); {
	case len(r.named) >= maxNamed:
		return sqlerr.New(pgerrcode.ProgramLimitExceeded, "a session can have at most %d %s", maxNamed, plural)
	case r.bytes+bytes > maxNamedBytes:
		return sqlerr.New(pgerrcode.ProgramLimitExceeded, "a session can have at most %d MB of %s", maxNamedBytes>>20, plural)
	case r.named == nil:
		r.named = map[string]entry[T]{}
	}
	r.named[name], r.bytes = entry[T]{item, bytes}, r.bytes+bytes
	return nil
}

func (r *registry[T]) remove(name string) {
	if name == "" {
		r.unnamed = nil
		return
	}
	r.bytes -= r.named[name].bytes
	delete(r.named, name)
}

func (r *registry[T]) removeNamed() { r.named, r.bytes = nil, 0 }

func (r *registry[T]) all(yield func(*T) bool) {
	if r.unnamed != nil && !yield(r.unnamed) || len(r.named) == 0 {
		return
	}
	for _, one := range r.named {
		if !yield(one.item) {
			return
		}
	}
}

func (r *registry[T]) names() []string { return slices.Sorted(maps.Keys(r.named)) }
