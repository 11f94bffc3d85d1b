package checkpoint

import (
	"context"
	"slices"
	"sync"
)

// lock keeps writers of some paths apart. Log.mu guards it.
type lock struct {
	released chan struct{}
	// The holder has put the paths' states in the index and may now change them,
	// so what a capture finds there belongs to the holder.
	armed bool
	// release may be called more than once.
	release func()
}

func (k *lock) writing() bool { return k != nil && k.armed }

// lock takes all paths at once, so that holders cannot deadlock.
func (l *Log) lock(ctx context.Context, paths []string) (*lock, error) {
	for {
		l.mu.Lock()
		taken := slices.IndexFunc(paths, func(path string) bool { return l.locks[path] != nil })
		if taken < 0 {
			break
		}
		released := l.locks[paths[taken]].released
		l.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer l.mu.Unlock()
	k := &lock{released: make(chan struct{})}
	for _, path := range paths {
		l.locks[path] = k
	}
	k.release = sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, path := range paths {
			delete(l.locks, path)
		}
		close(k.released)
	})
	return k, nil
}
