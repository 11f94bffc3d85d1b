// Package checkpoint records what happens to a workspace's files, and takes it
// back. It knows nothing of models or conversations.
//
// The index holds the last known state of every captured path, with its content
// in the blob store, so old bytes exist before anything overwrites them. Whatever
// moves the index also appends to the change log, in the same commit. File tools
// and rewinds record their own changes. All others are found by a capture, which
// compares the disk with the index and blames the commands that are running, or
// else the user. A checkpoint is a position in the log. A rewind inverts a
// selection of changes, and is itself a set of changes.
//
// Most commits here are unsynced. The store keeps their order, so the synced
// intent that precedes each side effect makes them durable in time.
package checkpoint

import (
	"cmp"
	"context"
	"sync"

	"github.com/rs/zerolog"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Options configure a Log.
type Options struct {
	Log zerolog.Logger
	// Takes workspace/didEdit.
	Notify rpc.Sink
	// Shows the first capture.
	Progress func(title string) (report func(message string), done func())
	// The owner's environment, for the home folder and AGENT_LSP_WATCH.
	Env config.Env
	// Never captured.
	DataDir string
}

// Log is a workspace's file index and change log. It is safe for concurrent use.
type Log struct {
	db      *kv.DB
	ws      *workspace.Workspace
	opts    Options
	ownData map[string]bool // Data folders that are inside the workspace.
	clock   clock
	load    func() error // Sets index, once.

	life context.Context // Ends with Close.
	stop context.CancelFunc

	capturing chan struct{} // Holds a token during a capture, and guards what follows.
	watching  watching

	mu      sync.RWMutex // Guards what follows. Never held while waiting for an editor or a sweep.
	index   *index
	settled position            // When the last capture began.
	dirty   map[string]struct{} // Paths for the next capture to look at.
	locks   map[string]*lock
	windows []*window

	sweeps     sweeps
	plans      plans
	texts      texts
	applying   sync.Mutex
	collecting sync.Mutex
}

// Open settles what a crash left unfinished. It reads the index only if there is any.
func Open(db *kv.DB, ws *workspace.Workspace, opts Options) (*Log, error) {
	l := &Log{
		db: db, ws: ws, opts: opts, ownData: dataFolders(ws, opts),
		capturing: make(chan struct{}, 1), dirty: map[string]struct{}{}, locks: map[string]*lock{},
	}
	l.life, l.stop = context.WithCancel(context.Background())
	l.load = sync.OnceValue(func() (err error) {
		l.index, err = loadIndex(db)
		return err
	})
	lastChange, _, errChange := l.lastKey(kv.Prefix(logKeys))
	lastMark, _, errMark := l.lastKey(kv.Prefix(listedKeys))
	l.clock.last.Store(uint64(max(lastChange, lastMark)))
	l.settled = l.clock.next()
	if err := cmp.Or(errChange, errMark, l.recover()); rpc.CodeOf(err) == rpc.CodeCorrupt {
		opts.Log.Error().Err(err).Msg("recover") // What needs the damaged records fails in its turn.
	} else if err != nil {
		l.stop()
		return nil, err
	}
	ws.SetPast(l.held)
	if ws.OnSave(l.saved); len(l.windows)+len(l.sweeps.unswept) > 0 {
		l.Refresh() // The sooner those end, the fewer of the user's edits are uncertain.
	}
	return l, nil
}

func dataFolders(ws *workspace.Workspace, opts Options) map[string]bool {
	all, _ := config.DataDir(opts.Env)
	inside := map[string]bool{}
	for _, dir := range []string{opts.DataDir, all} {
		if p, err := ws.Resolve(dir); err == nil && p.Inside {
			inside[p.Rel] = true
		}
	}
	return inside
}

// Close stops the work in the background. No other call may follow it.
func (l *Log) Close() {
	l.ws.OnSave(nil)
	l.ws.SetPast(nil)
	l.stop()
	l.capturing <- struct{}{} // Waits for a sweep to stop, and keeps any other from starting.
	l.watching.close()
}

// exclusively runs f with the index loaded and no capture beside it.
func (l *Log) exclusively(ctx context.Context, f func() error) error {
	select {
	case l.capturing <- struct{}{}:
		defer func() { <-l.capturing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := l.load(); err != nil {
		return err
	}
	return f()
}

func (l *Log) logError(err error) {
	if err != nil && l.life.Err() == nil {
		l.opts.Log.Error().Err(err).Msg("capture")
	}
}
