package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// archive adds the shop's jobs numbered from first to last to the history.
func (s *shop) archive(first, last int64) {
	var jobs []catalog.Job
	for id := first; id <= last; id++ {
		jobs = append(jobs, catalog.Job{ID: id, Project: "shop", State: catalog.JobFinished, Log: []catalog.JobLine{{Text: fmt.Sprint("line of ", id)}}})
	}
	s.must(s.Update(func(e *catalog.Edit) error { return e.ArchiveJobs(jobs) }))
}

func (s *shop) expectHistory(count int, newest, oldest int64) {
	s.t.Helper()
	history := s.Current().History
	jobs := history.Jobs()
	if len(jobs) != count || jobs[0].ID != newest || jobs[count-1].ID != oldest {
		s.t.Fatalf("the history has %d jobs, from %d to %d", len(jobs), jobs[0].ID, jobs[len(jobs)-1].ID)
	}
	for _, id := range []int64{newest, oldest} {
		if job, err := history.Job(id); err != nil || job.Log[0].Text != fmt.Sprint("line of ", id) {
			s.t.Errorf("job %d is %+v, %v", id, job, err)
		}
	}
}

func TestTheHistoryIsBoundedAndLasts(t *testing.T) {
	s := newShop(t)
	for first := int64(1); first <= 12_000; first += 2000 {
		s.archive(first, first+1999)
	}
	s.expectHistory(catalog.KeptJobs, 12_000, 2001)

	before := s.Current().History
	s.must(s.Update(func(e *catalog.Edit) error { return e.PutJob(&catalog.Job{ID: 12_001}) }))
	if s.Current().History != before {
		t.Error("a recent job has changed the history")
	}
	s.must(s.Update(func(e *catalog.Edit) error { return e.PutJob(&catalog.Job{ID: 12_000}) }))
	s.must(s.Update(func(e *catalog.Edit) error { return e.ForgetJob(2001) }))
	s.must(s.Close())
	s.open()
	s.expectHistory(catalog.KeptJobs-2, 11_999, 2002)
	if job, err := s.Current().History.Job(2001); job != nil || err != nil || len(s.Current().Jobs) != 2 {
		t.Errorf("the forgotten job is %v, %v, and the recent ones are %v", job, err, s.Current().Jobs)
	}
}

func TestABusyProjectLeavesAnothersHistory(t *testing.T) {
	s := newShop(t)
	s.define(strings.Replace(twoCubes, "project: shop", "project: quiet", 1))
	s.must(s.Update(func(e *catalog.Edit) error {
		return e.ArchiveJobs([]catalog.Job{{ID: 1, Project: "quiet", Log: []catalog.JobLine{{Text: "line of 1"}}}, {ID: 2, Project: "shop"}})
	}))
	s.archive(4, 3+catalog.KeptJobs)
	s.expectHistory(1+catalog.KeptJobs, 3+catalog.KeptJobs, 1)
	if jobs, err := s.Current().History.Of(t.Context(), "quiet"); err != nil || len(jobs) != 1 || len(jobs[0].Log) != 1 {
		t.Errorf("the quiet project has %+v, %v", jobs, err)
	}
}

func TestNodesShareTheHistory(t *testing.T) {
	url := pgtest.Database(t, "")
	one, other := join(t, url), join(t, url)
	one.archive(1, 3)
	other.archive(4, 5)
	other.must(other.Update(func(e *catalog.Edit) error { return e.ForgetJob(1) }))
	one.must(one.Refresh())
	one.expectHistory(4, 5, 2)
}
