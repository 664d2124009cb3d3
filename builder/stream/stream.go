// Package stream owns the way from a Kafka topic to landed events: reading it exactly once, decoding its JSON, and merging
// and dropping what has landed. The ordinary builder makes cubes of that.
package stream

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/landed"
)

const retryAfter = time.Second

// consumer reads one definition of a stream.
type consumer struct {
	catalog  *catalog.Catalog
	store    *landed.Store
	logger   zerolog.Logger
	project  string
	key      string
	stream   catalog.Stream
	settings value.Settings
	stop     context.CancelFunc
}

// Consume lands the events of every stream in a catalog until ctx ends. It returns once all work has stopped.
func Consume(ctx context.Context, c *catalog.Catalog, store *landed.Store, logger zerolog.Logger) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	consumers := map[string]*consumer{}
	for ctx.Err() == nil {
		version, earlier := c.Current(), consumers
		consumers = map[string]*consumer{}
		for name, project := range version.Projects {
			for _, stream := range project.Source.Streams {
				key := catalog.LogKey(name, &stream)
				if known := earlier[key]; known != nil && known.settings == project.Settings && reflect.DeepEqual(known.stream, stream) {
					consumers[key] = known
					continue
				}
				running, stop := context.WithCancel(ctx)
				one := &consumer{c, store, logger.With().Str("project", name).Str("stream", stream.Name).Logger(), name, key, stream, project.Settings, stop}
				consumers[key] = one
				tasks.Go(func() { one.consume(running) })
				tasks.Go(func() { one.tend(running) })
			}
		}
		for key, known := range earlier {
			if consumers[key] != known {
				known.stop()
			}
		}
		select {
		case <-version.Superseded():
		case <-ctx.Done():
		}
	}
}

func (c *consumer) consume(ctx context.Context) {
	var reported string
	for ok := true; ok; ok = pause(ctx, retryAfter) {
		log := c.catalog.Current().Logs[c.key]
		if log == nil { // ${NAME} gives the stream another name than it had; any update adds its log
			_ = c.catalog.Update(func(*catalog.Edit) error { return nil })
			continue
		}
		err := c.read(ctx, log)
		if ctx.Err() != nil || errors.Is(err, errMoved) || errors.Is(err, catalog.ErrGone) {
			continue
		}
		if err.Error() != reported {
			reported = err.Error()
			c.logger.Error().Err(err).Msg("the stream is not being read")
		}
		// This fails only if the stream is gone.
		_ = c.catalog.Insist(func(e *catalog.Edit) error {
			return e.EditLog(c.key, log, func(latest *catalog.Log) error {
				if latest.Error = reported; latest.Stopped == reported {
					latest.Error = ""
				}
				return nil
			})
		})
	}
}

// pause reports whether ctx has lasted for a while.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// Sweep keeps removing the landed files that are no longer needed, until ctx ends.
func Sweep(ctx context.Context, store *landed.Store, logger zerolog.Logger) error {
	for rest := time.Second; pause(ctx, rest); {
		start := time.Now()
		if err := store.Sweep(ctx); err != nil && ctx.Err() == nil {
			logger.Warn().Err(err).Msg("cannot remove unused landed files")
		}
		rest = max(2*time.Second, min(time.Minute, 100*time.Since(start)))
	}
	return nil
}
