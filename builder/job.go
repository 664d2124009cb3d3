package builder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

const (
	maxAttempts = 4
	firstRetry  = 500 * time.Millisecond
	keptLines   = 200 // of a job's log, and of its steps
)

// job is a catalog.Job with its goroutine. The record here is the truth: the catalog's copy lags by the progress of one
// step, or of several quick ones.
type job struct {
	builder *Builder
	record  catalog.Job
	cancel  context.CancelFunc // stops the goroutine; nil before the first
	changed chan struct{}      // closed at the next change of state
	told    string             // the last notice
	saved   time.Time
	quiet   bool // it is a round of a stream's micro-batches, which is not recorded
}

// start, enter, note and save need the builder's lock.
func (j *job) start() {
	b := j.builder
	j.record.Ended = time.Time{}
	j.enter(catalog.JobPending)
	if b.life.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(b.life)
	j.cancel = cancel
	b.tasks.Go(func() {
		for j.attempt(ctx) {
		}
	})
}

// attempt works on the job, and reports whether to do so again.
func (j *job) attempt(ctx context.Context) (again bool) {
	err := j.builder.survive(func() error { return j.work(ctx) })
	var delay time.Duration
	j.update(ctx, func(record *catalog.Job) {
		if err == nil {
			record.Progress, record.Error, record.ErrorCode = 1, "", ""
			j.enter(catalog.JobFinished)
			return
		}
		record.Attempts++
		record.Error, record.ErrorCode = describe(err), sqlerr.From(err).Code
		j.note(record.Error)
		if again = transient(err) && record.Attempts < maxAttempts; again {
			delay = firstRetry << (record.Attempts - 1)
			j.enter(catalog.JobPending)
		} else {
			j.enter(catalog.JobFailed)
		}
	})
	select {
	case <-time.After(delay):
		return again
	case <-ctx.Done():
		return false
	}
}

func describe(err error) string {
	if known := sqlerr.From(err); known.Hint != "" {
		return err.Error() + ". " + known.Hint
	}
	return err.Error()
}

// transient reports whether a failure may pass within seconds.
func transient(err error) bool {
	codes := []string{"08", "40", "57P", pgerrcode.LockNotAvailable, pgerrcode.TooManyConnections, pgerrcode.ObjectInUse}
	return errors.Is(err, catalog.ErrGone) || slices.ContainsFunc(codes, func(code string) bool { return sqlerr.Is(err, code) })
}

// update changes the record for the goroutine that has ctx, unless that has been stopped.
func (j *job) update(ctx context.Context, change func(*catalog.Job)) {
	j.builder.mu.Lock()
	defer j.builder.mu.Unlock()
	if ctx.Err() == nil {
		change(&j.record)
	}
}

// step begins a named stage.
func (j *job) step(ctx context.Context, format string, args ...any) {
	j.update(ctx, func(record *catalog.Job) {
		j.endStep()
		record.Steps = append(latest(record.Steps), catalog.JobStep{Name: fmt.Sprintf(format, args...), Started: time.Now()})
		if record.State != catalog.JobRunning {
			j.enter(catalog.JobRunning)
		}
	})
}

func (j *job) logf(ctx context.Context, format string, args ...any) {
	j.update(ctx, func(*catalog.Job) { j.note(fmt.Sprintf(format, args...)) })
}

// checkpoint stores the progress so far, unless that was done just now.
func (j *job) checkpoint(ctx context.Context) {
	j.update(ctx, func(*catalog.Job) {
		if time.Since(j.saved) > time.Second && !j.quiet {
			j.save()
		}
	})
}

func (j *job) endStep() {
	if steps := j.record.Steps; len(steps) > 0 && steps[len(steps)-1].Ended.IsZero() {
		steps[len(steps)-1].Ended = time.Now()
	}
}

func (j *job) note(text string) {
	j.record.Log = append(latest(j.record.Log), catalog.JobLine{At: time.Now(), Text: strings.TrimSpace(text)})
}

func latest[T any](lines []T) []T { return lines[max(0, len(lines)-keptLines):] }

func (j *job) enter(state catalog.JobState) {
	record := &j.record
	record.State = state
	if state != catalog.JobRunning {
		j.endStep()
	} else if record.Started.IsZero() {
		record.Started = time.Now()
	}
	if !state.Active() {
		record.Ended = time.Now()
		if j.cancel != nil {
			j.cancel()
		}
		j.announce()
	}
	// A restart treats a running job as a pending one, so that change need not wait for the disk.
	if state != catalog.JobRunning {
		j.save()
	}
	close(j.changed)
	j.changed = make(chan struct{})
}

func (j *job) announce() {
	record, log := &j.record, j.builder.options.Log
	event := log.Info()
	if record.State == catalog.JobFailed {
		event = log.Error().Str("error", record.Error)
	}
	event.Int64("job", record.ID).Str("project", record.Project).Str("cube", record.Cube).Msgf("%s %s", record.Kind, record.State)
	j.notify()
}

// save stores the record, and moves old jobs to the history.
func (j *job) save() {
	b := j.builder
	j.saved = time.Now()
	record, old := cloneJob(&j.record), b.oldJobs()
	err := b.catalog.Insist(func(e *catalog.Edit) error {
		if err := e.PutJob(&record); err != nil {
			return err
		}
		return e.ArchiveJobs(old)
	})
	if err != nil {
		b.options.Log.Error().Err(err).Int64("job", record.ID).Msg("cannot record a job")
		return
	}
	for _, archived := range old {
		delete(b.jobs, archived.ID)
	}
}
