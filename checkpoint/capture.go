package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// capture brings the index up to date, in one commit or not at all. The caller
// holds Log.capturing. File tools work beside it: what it saw of a path that
// one of them touched meanwhile is dropped, and looked at again next time.
func (l *Log) capture(ctx context.Context, how method) (err error) {
	l.mu.Lock()
	began, dirty, first := l.clock.next(), l.dirty, l.index.pending()
	l.dirty = map[string]struct{}{}
	ending := slices.DeleteFunc(slices.Clone(l.windows), func(w *window) bool { return !w.ending })
	unswept := l.sweeps.unswept
	l.mu.Unlock()
	defer func() {
		if err != nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			maps.Copy(l.dirty, dirty)
		}
	}()

	report := func(string) {}
	if first && l.opts.Progress != nil {
		var done func()
		report, done = l.opts.Progress("Capturing the workspace")
		defer done()
	}
	found, how, err := l.find(ctx, how, dirty)
	if err != nil {
		return err
	}
	bulk := l.db.NewBulk()
	defer bulk.Close()
	if err := l.readAll(ctx, bulk, found, began, report); err != nil {
		return err
	}
	failpoint.Hit("checkpoint.captureRead")
	defer l.tellEditors(ending, unswept)
	err = l.update(func(t *tx) {
		t.commitFindings(found, dirty)
		if how == bySweep {
			t.swept(began)
			t.watching.sound = true
		} else {
			t.sweeps.relied = true
		}
		t.closeWindows(ending)
		t.settled = began
	})
	if err == nil && how == bySweep && len(unswept) > 0 {
		return l.db.Sync() // After a crash, their changes would have to be judged again without the events.
	}
	return err
}

func (t *tx) commitFindings(found []finding, reported map[string]struct{}) {
	ambient := t.ambient()
	var again []string
	for _, f := range found {
		if _, touched := t.dirty[f.path]; touched || t.locks[f.path].writing() || !t.index.holds(f.path) {
			again = append(again, f.path)
		} else if f.silent {
			t.observe(nil, f.path, f.entry)
		} else {
			_, heard := reported[f.path]
			t.observe(t.blameFor(f, heard, ambient), f.path, f.entry)
		}
	}
	for _, path := range again {
		t.dirty[path] = struct{}{}
	}
}

// readAll stores the content of what was found, and completes the findings.
func (l *Log) readAll(ctx context.Context, bulk *kv.Bulk, found []finding, began position, report func(string)) error {
	err := spread(ctx, len(found), kv.Parallelism(), func(i int) error {
		if i%5000 == 4999 {
			report(fmt.Sprintf("%d of %d files", i+1, len(found)))
		}
		if !found[i].hasContent() {
			return nil
		}
		return l.read(bulk, &found[i], began)
	})
	if err != nil {
		return err
	}
	return bulk.Flush()
}

// read returns only the store's errors. A file that cannot be read is skipped.
func (l *Log) read(bulk *kv.Bulk, f *finding, began position) error {
	f.racy = isRacy(f.stat, began)
	// Content that was written again is stored again, which repairs a damaged
	// copy. A second look at a racy entry is not worth that.
	if f.again {
		if h, err := l.digest(f, kv.SumOf); err == nil && h == f.Hash {
			return nil
		}
	}
	var err error
	f.Hash, err = l.digest(f, bulk.Put)
	switch {
	case rpc.CodeOf(err) != "":
		return err
	case errors.Is(err, fs.ErrNotExist):
		f.entry = entry{}
	case errors.Is(err, workspace.ErrTooLarge):
		f.state = state{Kind: skippedFile, Why: tooLarge}
	case err != nil:
		f.state, f.racy = state{Kind: skippedFile, Why: unreadable}, true
	}
	return nil
}

// digest gives consume a file's content or a link's target.
func (l *Log) digest(f *finding, consume func(io.Reader) (kv.Hash, error)) (kv.Hash, error) {
	if f.Kind == link {
		target, err := os.Readlink(l.abs(f.path))
		if err != nil {
			return kv.Hash{}, err
		}
		return consume(strings.NewReader(target))
	}
	source, err := workspace.OpenRead(l.abs(f.path))
	if err != nil {
		return kv.Hash{}, err
	}
	defer source.Close()
	limited := io.LimitedReader{R: source, N: workspace.MaxFileSize + 1}
	h, err := consume(&limited)
	if err == nil && limited.N == 0 {
		err = workspace.ErrTooLarge
	}
	return h, err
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
