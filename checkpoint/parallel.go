package checkpoint

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/agent-lsp/agent-lsp/kv"
)

// spread calls do for each index below n on so many goroutines, until one call fails.
// A goroutine per call would spend more on growing its stack than on the work.
func spread(ctx context.Context, n, workers int, do func(i int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, n) {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				if err = ctx.Err(); err == nil {
					err = do(i)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// eachOf maps items to results in parallel, and leaves out the nil ones.
func eachOf[T, R any](ctx context.Context, items []T, f func(T) (*R, error)) ([]*R, error) {
	results := make([]*R, len(items))
	err := spread(ctx, len(items), kv.Parallelism(), func(i int) (err error) {
		results[i], err = f(items[i])
		return err
	})
	return slices.DeleteFunc(results, func(r *R) bool { return r == nil }), err
}

// inParallel overlaps the waits for the disk. Nothing stops it.
func inParallel[T any](items []T, do func(T)) {
	_ = spread(context.Background(), len(items), 2*max(kv.Parallelism(), 5), func(i int) error { do(items[i]); return nil })
}
