package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// capture brings the index up to date, in one commit or not at all. The caller
// holds Log.capturing. File tools work beside it: what it saw of a path that
// one of them touched meanwhile is dropped, and looked at again next time.
func (l *Log) capture(ctx context.Context) (err error) {
	l.mu.Lock()
	began, dirty, first := l.clock.next(), l.dirty, l.index.pending()
	l.dirty = map[string]struct{}{}
	ending := slices.DeleteFunc(slices.Clone(l.windows), func(w *window) bool { return !w.ending })
	l.mu.Unlock()
	defer func() { l.watching.sound = l.watching.sound && err == nil }()

	report := func(string) {}
	if first && l.opts.Progress != nil {
		var done func()
		report, done = l.opts.Progress("Capturing the workspace")
		defer done()
	}
	found, err := l.find(ctx, dirty)
	if err != nil {
		return err
	}
	bulk := l.db.NewBulk()
	defer bulk.Close()
	if err := l.readAll(ctx, bulk, found, began, report); err != nil {
		return err
	}
	failpoint.Hit("checkpoint.captureRead")
	defer l.tellJobs(ending)
	return l.update(func(t *tx) {
		t.commitFindings(found)
		t.closeWindows(ending)
		t.settled = began
	})
}

func (t *tx) commitFindings(found []finding) {
	ambient := t.ambient()
	var again []string
	for _, f := range found {
		if _, touched := t.dirty[f.path]; touched || t.locks[f.path].writing() || !t.index.holds(f.path) {
			again = append(again, f.path)
		} else if f.silent {
			t.observe(nil, f.path, f.entry)
		} else {
			t.observe(t.blameFor(f, ambient), f.path, f.entry)
		}
	}
	for _, path := range again {
		t.dirty[path] = struct{}{}
	}
}

// readAll stores the content of what was found, and completes the findings.
func (l *Log) readAll(ctx context.Context, bulk *kv.Bulk, found []finding, began position, report func(string)) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(kv.Parallelism(), len(found)) {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < len(found) && err == nil; i = int(next.Add(1)) - 1 {
				if i%5000 == 4999 {
					report(fmt.Sprintf("%d of %d files", i+1, len(found)))
				}
				if err = ctx.Err(); err == nil && found[i].hasContent() {
					err = l.read(bulk, &found[i], began)
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return bulk.Flush()
}

// read returns only the store's errors. A file that cannot be read is skipped.
func (l *Log) read(bulk *kv.Bulk, f *finding, began position) error {
	// Content that was written again is stored again, which repairs a damaged
	// copy. A second look at a racy entry is not worth that.
	var known kv.Hash
	if f.again {
		known = f.Hash
	}
	f.racy = isRacy(f.stat, began)
	source, err := openContent(l.abs(f.path), f.Kind)
	limited := io.LimitedReader{R: source, N: workspace.MaxFileSize + 1}
	if err == nil {
		f.Hash, err = bulk.Put(&limited, known)
		_ = source.Close() // It was only read.
	}
	switch {
	case rpc.CodeOf(err) != "":
		return err
	case errors.Is(err, fs.ErrNotExist):
		f.entry = entry{}
	case err != nil:
		f.state, f.racy = state{Kind: skippedFile, Why: unreadable}, true
	case limited.N == 0:
		f.state = state{Kind: skippedFile, Why: tooLarge}
	}
	return nil
}

func openContent(abs string, k kind) (io.ReadCloser, error) {
	if k == file {
		return workspace.OpenRead(abs)
	}
	target, err := os.Readlink(abs)
	return io.NopCloser(strings.NewReader(target)), err
}

// tick is more than a file system's clock lags behind the process's.
const tick = 20 * time.Millisecond

// isRacy reports whether a write after began could leave a file's times as they are.
func isRacy(st stat, began position) bool {
	margin := tick
	if st.ctime%int64(10*time.Millisecond) == 0 {
		margin = 2 * time.Second // The coarsest, FAT's.
	}
	return positionAt(time.Unix(0, st.ctime).Add(margin)) >= began
}
