package builder

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown"
)

func TestOnlyASourceThatWasAskedIsDown(t *testing.T) {
	late := sqlerr.From(context.DeadlineExceeded)
	busy := errors.Join(late, pushdown.ErrBusy)
	var w watcher
	for i, probe := range []struct {
		err            error
		timedOut, down bool
	}{{busy, true, false}, {late, true, true}, {busy, true, true}, {nil, true, false}, {sqlerr.New(pgerrcode.ConnectionFailure, "lost"), false, true}} {
		if err := w.noteReach(probe.err, probe.timedOut); w.down.Load() != probe.down || (err == nil) != (probe.err == nil) {
			t.Errorf("after probe %d, down is %v and the error %v", i, w.down.Load(), err)
		}
	}
}

func TestConstantWritesAreRebuiltEverLessOften(t *testing.T) {
	const interval = 2 * time.Second
	var p pace
	var last catalog.Job
	model, now := &catalog.Model{}, time.Unix(0, 0)
	look := func(state int) (builds bool) {
		now = now.Add(interval)
		p.observe(model, tableStates{{Token: fmt.Sprint(state), Hint: fmt.Sprint(state)}}, now)
		if builds = p.due(last, interval, now); builds {
			p.started, p.streak, last = now, p.streak+1, catalog.Job{State: catalog.JobFinished, Ended: now}
		}
		return builds
	}
	var at []int
	for i := range 600 {
		if look(i) {
			at = append(at, i)
		}
	}
	if got := fmt.Sprint(at); got != "[0 2 6 14 30 62 126 254 404 554]" {
		t.Errorf("builds start at the looks %s", got)
	}
	if look(600) || !look(600) {
		t.Error("no build follows the first look that finds the tables still")
	}
}
