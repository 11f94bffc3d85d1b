package checkpoint

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agent-lsp/agent-lsp/kv"
)

// eachOf maps items to results in parallel, and leaves out the nil ones.
func eachOf[T, R any](ctx context.Context, items []T, f func(T) (*R, error)) ([]*R, error) {
	results := make([]*R, len(items))
	var group errgroup.Group
	group.SetLimit(kv.Parallelism())
	for i, item := range items {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = f(item)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(results, func(r *R) bool { return r == nil }), err
}

// inParallel overlaps the waits for the disk.
func inParallel[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(2 * max(kv.Parallelism(), 5))
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // Its functions return no errors.
}
