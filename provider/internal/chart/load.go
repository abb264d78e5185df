package chart

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"golang.org/x/sync/singleflight"
)

var (
	loaded  sync.Map // Source → *Chart
	loading singleflight.Group
)

// Load returns the chart that source names, reading it once per process. An error that is the
// input's fault is a problem.List. log, which may be nil, is told of retries and cache faults.
func Load(ctx context.Context, source Source, log func(string)) (*Chart, error) {
	if err := source.Validate().Err(); err != nil {
		return nil, err
	}
	id := source.withDefaults()
	if id.Path != "" {
		var err error
		if id.Path, err = filepath.Abs(id.Path); err != nil {
			return nil, fmt.Errorf("finding the chart's folder: %w", err)
		}
	}
	for {
		flight := loading.DoChan(fmt.Sprintf("%q", id), func() (any, error) {
			if chart, ok := loaded.Load(id); ok {
				return chart, nil
			}
			chart, err := load(ctx, source, log)
			if err == nil {
				loaded.Store(id, chart)
			} else if ctx.Err() != nil {
				err = errAbandoned
			}
			return chart, err
		})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case result := <-flight:
			if result.Err == nil {
				return result.Val.(*Chart), nil
			}
			if !errors.Is(result.Err, errAbandoned) {
				return nil, result.Err
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
}

// errAbandoned tells those who shared a load that its starter was cancelled, so that one of them
// starts again.
var errAbandoned = errors.New("the load was cancelled")

func load(ctx context.Context, source Source, log func(string)) (*Chart, error) {
	if source.Path != "" {
		return loadPath(source.Path)
	}
	if log == nil {
		log = func(string) {}
	}
	return loadRemote(ctx, source.withDefaults(), log)
}
