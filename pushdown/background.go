package pushdown

import "context"

type (
	backgroundKey struct{}
	impatienceKey struct{}
)

// InBackground marks the work done under ctx as work that no client waits for. A source keeps such snapshots from
// holding up queries; to do so it may end one with 40001. Whoever holds a snapshot must not wait for a second one, or
// for the source itself: there may be only one connection.
func InBackground(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

// IsBackground reports whether ctx comes from InBackground.
func IsBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }

// Impatiently marks the work done under ctx as work that can be tried again later. A source may refuse it a snapshot
// with 55P03, rather than wait for a table that is locked.
func Impatiently(ctx context.Context) context.Context {
	return context.WithValue(ctx, impatienceKey{}, true)
}

// IsImpatient reports whether ctx comes from Impatiently.
func IsImpatient(ctx context.Context) bool { return ctx.Value(impatienceKey{}) != nil }

type hitKey struct{}

// ForHit marks a statement that helps to finish a hit. It reads no table, and must not queue behind those that do.
func ForHit(ctx context.Context) context.Context { return context.WithValue(ctx, hitKey{}, true) }

// IsForHit reports whether ctx is marked so.
func IsForHit(ctx context.Context) bool { return ctx.Value(hitKey{}) != nil }
