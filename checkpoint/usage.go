package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Usage reports what is captured now, and what is not. The caller knows the quota.
func (l *Log) Usage(ctx context.Context) (usage rpc.UsageResult, err error) {
	if err := l.catchUp(ctx); err != nil {
		return usage, err
	}
	usage.StoreBytes = l.db.Size()
	index := scanIndex(l.db, func(path string, e entry) {
		if e.hasContent() {
			usage.Files, usage.Bytes = usage.Files+1, usage.Bytes+e.stat.size
		} else if e.skipped() {
			usage.NotCaptured = append(usage.NotCaptured, rpc.NotCaptured{Path: wire(l.ws.At(path).Rel), Reason: e.Why.String()})
		}
	})
	return usage, errors.Join(index, l.db.Scan(kv.Prefix(logKeys), func(_, path []byte) error {
		usage.Changes += min(len(path), 1)
		return nil
	}))
}

// Uncaptured returns the absolute paths that no rewind could bring back and no
// build could either, every .git among them, as of the last capture.
func (l *Log) Uncaptured(ctx context.Context) (paths []string, err error) {
	err = l.promptly(ctx, func() error {
		if l.watching.sound {
			return nil
		}
		return l.capture(ctx, bySweep)
	})
	if err != nil {
		return nil, err
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, path := range slices.Sorted(maps.Keys(l.index.skipped)) {
		if why := l.index.skipped[path]; why != rebuildable && why != special {
			paths = append(paths, l.abs(path))
		}
	}
	return paths, nil
}

// Check reports each stored record or content that is missing or damaged.
func (l *Log) Check(report func(problem string)) error {
	l.collecting.Lock()
	defer l.collecting.Unlock()
	checked := map[kv.Hash]bool{}
	content := l.eachReference(func(path string, h kv.Hash) {
		if !checked[h] {
			checked[h] = true
			if _, err := l.db.Blob(h); err != nil {
				report(fmt.Sprintf("content %.12s of %s: %v", h, wire(path), err))
			}
		}
	})
	folders := map[string]bool{"": true}
	index := scanIndex(l.db, func(path string, e entry) {
		if !folders[parentOf(path)] {
			report(fmt.Sprintf("%s is indexed, and its folder is not", wire(path)))
		} else if e.Kind == folder {
			folders[path] = true
		}
	})
	log := l.db.Scan(kv.Prefix(logKeys), func(key, path []byte) error {
		if _, err := l.db.Get(positionOf(key).under(pathKeys(string(path)))); err != nil {
			report(fmt.Sprintf("change %x of %s: %v", positionOf(key), wire(string(path)), err))
		}
		return nil
	})
	err := errors.Join(content, index, log)
	if rpc.CodeOf(err) == rpc.CodeCorrupt {
		report(err.Error())
		return nil
	}
	return err
}
