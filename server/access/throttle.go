package access

import (
	"context"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

const (
	// So many failures cost nothing: for one name from one address, and for all names from one address.
	freeForName, freeForAddress = 3, 100
	// Each further one holds answers back for twice as long as the one before.
	firstDelay, longestDelay = 100 * time.Millisecond, 3200 * time.Millisecond
	// longestQueue is the wait past which an attempt is refused without a verdict.
	longestQueue = 10 * time.Second
	forgetAfter  = 10 * time.Minute
	maxRecords   = 100_000
)

var errThrottled = sqlerr.New(pgerrcode.TooManyConnections, "too many failed logins from this address").WithHint("Try again in a few seconds.")

// throttle slows the guessing of passwords. It delays the verdict, right or wrong, so a guesser gains nothing by hanging
// up early or by guessing in parallel. Failures from elsewhere never slow a user.
type throttle struct {
	mu      sync.Mutex
	records *simplelru.LRU[guesser, *failures]
}

// guesser has no name when it stands for all names.
type guesser struct {
	network netip.Prefix
	name    string
}

type failures struct {
	count int
	until time.Time // of the delay that they have earned
}

func newThrottle() *throttle {
	records, _ := simplelru.NewLRU[guesser, *failures](maxRecords, nil) // the size is valid
	return &throttle{records: records}
}

func guessers(address netip.Addr, name string) [2]guesser {
	// Whoever has one IPv6 address usually has its whole /64.
	address = address.Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return [2]guesser{{network, "=" + strings.ToLower(name[:min(len(name), maxAudited)])}, {network, ""}}
}

// admit refuses an attempt whose verdict would come too late.
func (t *throttle) admit(address netip.Addr, name string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, err := t.queue(guessers(address, name), time.Now())
	return err
}

func (t *throttle) queue(keys [2]guesser, now time.Time) (wait time.Duration, err error) {
	for _, key := range keys {
		if record, found := t.records.Peek(key); found {
			wait = max(wait, record.until.Sub(now))
		}
	}
	if wait > longestQueue {
		return 0, errThrottled
	}
	return wait, nil
}

// settle notes an attempt's outcome, and returns when the client may learn it.
func (t *throttle) settle(ctx context.Context, address netip.Addr, name string, right bool) error {
	wait, err := t.note(guessers(address, name), right, time.Now())
	if wait <= 0 {
		return err
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *throttle) note(keys [2]guesser, right bool, now time.Time) (time.Duration, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait, err := t.queue(keys, now)
	if err != nil || right {
		return wait, err
	}
	for i, free := range [2]int{freeForName, freeForAddress} {
		record, found := t.records.Get(keys[i])
		if !found || now.Sub(record.until) > forgetAfter {
			record = new(failures)
			t.records.Add(keys[i], record)
		}
		record.until = now.Add(max(record.until.Sub(now), 0))
		if record.count++; record.count > free {
			record.until = record.until.Add(min(firstDelay<<min(record.count-free-1, 16), longestDelay))
		}
	}
	return wait, nil
}
