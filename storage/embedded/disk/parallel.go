package disk

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Parallel calls work for each task from 0 up to tasks, under Guard, on at most the given number of workers. It stops at
// the first error, or when ctx ends.
func Parallel(ctx context.Context, workers, tasks int, work func(ctx context.Context, worker, task int) error) error {
	var next atomic.Int64
	drain := func(ctx context.Context, worker int) error {
		return Guard(func() error {
			for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, worker, task); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if workers = min(workers, tasks); workers <= 1 {
		return drain(ctx, 0)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error { return drain(groupCtx, worker) })
	}
	return group.Wait()
}
