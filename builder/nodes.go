package builder

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

// With a shared catalog, the Builder that New gives only follows: it mirrors the jobs and the ledger, and relays what it is
// asked. Whichever node holds the lease runs a second one for as long as it does, which is the same as a lone server's.

// relayInterval is how often requests are answered, and the ledger and the jobs' progress are passed on.
const relayInterval = 200 * time.Millisecond

// order is a Submit, a change of a job's state, or a Forget.
type order struct {
	Submit *Request
	Job    int64
	To     catalog.JobState
	From   []catalog.JobState
}

type outcome struct {
	Job   catalog.Job
	Error *sqlerr.Error
}

// report is what the builder knows that is not in the catalog.
type report struct {
	Verified map[string]verified // by segment
	Down     map[string]bool     // by project
}

type verified struct {
	At          time.Time
	Token, Hint string
}

func (b *Builder) relay(o order) (catalog.Job, error) {
	request, err := json.Marshal(o)
	if err != nil {
		return catalog.Job{}, err
	}
	reply, err := b.follows.Ask(b.life, request)
	if err != nil {
		return catalog.Job{}, err
	}
	var result outcome
	if err := json.Unmarshal(reply, &result); err != nil {
		return catalog.Job{}, err
	} else if result.Error != nil {
		return result.Job, result.Error
	}
	err = b.catalog.Refresh()
	b.mirrorJobs()
	return result.Job, err
}

func (b *Builder) obey(request []byte) []byte {
	var o order
	var result outcome
	err := json.Unmarshal(request, &o)
	switch {
	case err != nil:
	case o.Submit != nil:
		result.Job, err = b.Submit(*o.Submit)
	case o.To != "":
		result.Job, err = b.steer(o.Job, o.To, o.From...)
	default:
		result.Job, err = b.Forget(o.Job)
	}
	if err != nil {
		result.Error = sqlerr.From(err)
	}
	reply, _ := json.Marshal(result) // a job is stored in the same way
	return reply
}

// follow is Run for a builder that follows.
func (b *Builder) follow(ctx context.Context) {
	if !b.options.NoJobs {
		b.tasks.Go(func() { b.follows.Lead(ctx, b.lead) })
	}
	ticks := time.NewTicker(relayInterval / 2)
	defer ticks.Stop()
	var last *[]byte
	for ctx.Err() == nil {
		version := b.catalog.Current()
		b.mirrorJobs()
		if latest := b.follows.LastReport(); latest != last {
			last = latest
			b.takeReport(latest)
		}
		select {
		case <-version.Superseded():
		case <-ticks.C:
		case <-ctx.Done():
		}
	}
	b.end()
	b.tasks.Wait()
}

func (b *Builder) mirrorJobs() {
	b.mu.Lock()
	defer b.mu.Unlock()
	earlier := b.jobs
	b.jobs = map[int64]*job{}
	for _, record := range b.catalog.Current().Jobs {
		j := earlier[record.ID]
		if j == nil || j.record.State != record.State {
			j = &job{builder: b, changed: make(chan struct{})}
		} else {
			delete(earlier, record.ID)
		}
		j.record, b.jobs[record.ID] = *record, j
	}
	for _, j := range earlier {
		close(j.changed)
	}
}

func (b *Builder) takeReport(data *[]byte) {
	var r report
	if data == nil || json.Unmarshal(*data, &r) != nil {
		return
	}
	entries := make(map[string]entry, len(r.Verified))
	for id, v := range r.Verified {
		entries[id] = entry{at: v.At, token: v.Token, hint: v.Hint}
	}
	for project, down := range r.Down {
		b.watcherOf(project).down.Store(down)
	}
	b.ledger.mu.Lock()
	defer b.ledger.mu.Unlock()
	b.ledger.entries = entries
}

func (b *Builder) report() []byte {
	r := report{Verified: map[string]verified{}, Down: map[string]bool{}}
	for project := range b.catalog.Current().Projects {
		r.Down[project] = b.SourceDown(project)
	}
	b.ledger.mu.RLock()
	for id, e := range b.ledger.entries {
		r.Verified[id] = verified{e.at, e.token, e.hint}
	}
	b.ledger.mu.RUnlock()
	data, _ := json.Marshal(r)
	return data
}

// lead runs the jobs for one term.
func (b *Builder) lead(ctx context.Context) {
	node, leader := b.follows, newBuilder(b.catalog, b.store, b.sources, b.options)
	leader.takeReport(node.LastReport())
	stopped := make(chan struct{})
	defer func() { <-stopped }()
	go func() {
		defer close(stopped)
		_ = leader.Run(ctx) // it ends only with ctx
	}()
	// The node logs a catalog that cannot be reached, and all of these are tried again.
	_ = node.Tidy()
	var sent []byte
	for {
		_ = node.Answer(leader.obey)
		leader.saveProgress()
		if report := leader.report(); !bytes.Equal(report, sent) && node.Report(report) == nil {
			sent = report
		}
		select {
		case <-time.After(relayInterval):
		case <-ctx.Done():
			return
		}
	}
}

// saveProgress brings the catalog's copies of the jobs up to date, as other nodes have no others.
func (b *Builder) saveProgress() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		stored := b.catalog.Current().Jobs[j.record.Key()]
		if stored == nil || stored.State != j.record.State ||
			time.Since(j.saved) > time.Second && (stored.Progress != j.record.Progress || len(stored.Steps) != len(j.record.Steps)) {
			j.save()
		}
	}
}
