package pgwire

import (
	"sync/atomic"
	"time"
)

const (
	// loneReads is how many prompt requests in a row, with none from another client between them, make a client worth waiting for.
	loneReads = 8
	prompt    = 250 * time.Microsecond
	// Nobody may be watching the other sockets meanwhile, so the reader sleeps in Go's poller at least this often.
	longestAwake = 2 * time.Millisecond
)

var latestReader atomic.Pointer[linger]

// linger decides whether a reader stays awake for the next request. Waking a core takes longer than most hits, so that pays for a
// client that asks in a loop and has the server to itself.
type linger struct {
	streak              int
	began, ended, slept time.Time
}

func (l *linger) beginRead() { l.began = time.Now() }

// takesTurns reports whether the client is such a one, and its last answer too short to be read while it was written.
func (l *linger) takesTurns() bool { return l.streak >= loneReads && l.began.Sub(l.ended) < prompt }

// staysAwake is asked each time that nothing has arrived.
func (l *linger) staysAwake() bool {
	now := time.Now()
	if l.streak >= loneReads && now.Sub(l.began) < prompt && l.began.Sub(l.slept) < longestAwake {
		return true
	}
	l.slept = now
	return false
}

func (l *linger) endRead() {
	l.ended = time.Now()
	if l.streak++; latestReader.Swap(l) != l || l.ended.Sub(l.began) > prompt {
		l.streak = 0
	}
}
