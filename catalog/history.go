package catalog

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"weak"
)

// KeptJobs is how many jobs of each project a JobHistory holds before it drops the oldest.
const KeptJobs = 10_000

// JobHistory holds jobs that ended a while ago. Versions share it whole, so its length costs a commit nothing. It is stored in
// batches, with the steps and logs compressed.
type JobHistory struct {
	batches map[string]*jobBatch // by Number
	jobs    func() []*Job
}

// jobBatch is the jobs that one version has archived.
type jobBatch struct {
	Number uint64 // of that version
	Jobs   []*Job // as Job.Summary gives them
	Whole  []byte // the same jobs in full, as gzipped JSON

	mu       sync.Mutex
	unpacked weak.Pointer[[]Job] // a page of a list asks for neighbours
}

func newHistory(batches map[string]*jobBatch) *JobHistory {
	return &JobHistory{batches, sync.OnceValue(func() (jobs []*Job) {
		for _, batch := range batches {
			jobs = append(jobs, batch.Jobs...)
		}
		slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(b.ID, a.ID) })
		return jobs
	})}
}

func (h *JobHistory) byNumber() map[string]*jobBatch {
	if h == nil {
		return nil
	}
	return h.batches
}

// edited gives a copy of the batches, for the next JobHistory.
func (h *JobHistory) edited() map[string]*jobBatch {
	batches := map[string]*jobBatch{}
	maps.Copy(batches, h.byNumber())
	return batches
}

// without gives a history that lacks some jobs, and shares the batches that have none of them.
func (h *JobHistory) without(dropped map[int64]bool) (*JobHistory, error) {
	batches := map[string]*jobBatch{}
	for key, batch := range h.byNumber() {
		if !slices.ContainsFunc(batch.Jobs, func(job *Job) bool { return dropped[job.ID] }) {
			batches[key] = batch
		} else if slices.ContainsFunc(batch.Jobs, func(job *Job) bool { return !dropped[job.ID] }) {
			jobs, err := batch.unpack()
			if err == nil {
				batches[key], err = newJobBatch(batch.Number, slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return dropped[job.ID] }))
			}
			if err != nil {
				return h, err
			}
		}
	}
	return newHistory(batches), nil
}

// Jobs lists the summaries, newest first. The caller must change nothing in it.
func (h *JobHistory) Jobs() []*Job {
	if h == nil {
		return nil
	}
	return h.jobs()
}

// Job gives a job in full, or nil if it is not here. The caller must not change it.
func (h *JobHistory) Job(id int64) (*Job, error) {
	key, i := h.find(id)
	if i < 0 {
		return nil, nil
	}
	jobs, err := h.batches[key].unpack()
	if err != nil {
		return nil, err
	}
	return &jobs[i], nil
}

// Of gives a project's jobs in full, in no order. The caller must not change their steps or logs.
func (h *JobHistory) Of(ctx context.Context, project string) (found []Job, _ error) {
	for _, batch := range h.byNumber() {
		if !slices.ContainsFunc(batch.Jobs, func(job *Job) bool { return job.Project == project }) {
			continue
		}
		jobs, err := batch.unpack()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if job.Project == project {
				found = append(found, job)
			}
		}
	}
	return found, nil
}

func (h *JobHistory) find(id int64) (key string, index int) {
	jobs := h.Jobs()
	if at, found := slices.BinarySearchFunc(jobs, id, func(j *Job, id int64) int { return cmp.Compare(id, j.ID) }); found {
		for key, batch := range h.batches {
			if i := slices.Index(batch.Jobs, jobs[at]); i >= 0 {
				return key, i
			}
		}
	}
	return "", -1
}

func newJobBatch(number uint64, jobs []Job) (*jobBatch, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(packer).Encode(jobs), packer.Close())
	batch := &jobBatch{Number: number, Whole: packed.Bytes()}
	for _, job := range jobs {
		batch.Jobs = append(batch.Jobs, job.Summary())
	}
	return batch, err
}

func (b *jobBatch) unpack() ([]Job, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if known := b.unpacked.Value(); known != nil {
		return *known, nil
	}
	jobs := new([]Job)
	packed, err := gzip.NewReader(bytes.NewReader(b.Whole))
	if err == nil {
		err = json.NewDecoder(packed).Decode(jobs)
	}
	if err != nil {
		return nil, fmt.Errorf("the catalog's record history/%d is damaged: %w", b.Number, err)
	}
	b.unpacked = weak.Make(jobs)
	return *jobs, nil
}

// PutJob stores a job among the recent ones, where it may come back to from the history.
func (e *Edit) PutJob(job *Job) error {
	err := e.ForgetJob(job.ID)
	e.Jobs[job.Key()] = job
	return err
}

// ForgetJob removes a job, be it recent or in the history.
func (e *Edit) ForgetJob(id int64) (err error) {
	delete(e.Jobs, (&Job{ID: id}).Key())
	if _, i := e.History.find(id); i >= 0 {
		e.History, err = e.History.without(map[int64]bool{id: true})
	}
	return err
}

// ArchiveJobs moves jobs that have ended to the history, which drops each project's oldest. Projects that are gone count as
// one. It may be called once in an edit.
func (e *Edit) ArchiveJobs(jobs []Job) error {
	if len(jobs) == 0 {
		return nil
	}
	for _, job := range jobs {
		if err := e.ForgetJob(job.ID); err != nil {
			return err
		}
	}
	added, err := newJobBatch(e.Number, jobs)
	if err != nil {
		return err
	}
	batches := e.History.edited()
	batches[strconv.FormatUint(e.Number, 10)] = added
	grown, counts, dropped := newHistory(batches), map[*Project]int{}, map[int64]bool{}
	for _, job := range grown.Jobs() {
		project := e.Projects[job.Project]
		if counts[project]++; counts[project] > KeptJobs {
			dropped[job.ID] = true
		}
	}
	e.History, err = grown.without(dropped)
	return err
}
