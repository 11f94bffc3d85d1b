package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Moved lists the roots that have a store and no longer exist.
func Moved(env config.Env) ([]string, error) {
	all, err := workspacesDir(env)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(all)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, unusable(err)
	}
	var roots []string
	for _, entry := range entries {
		w := Workspace{Dir: filepath.Join(all, entry.Name())}
		root, err := os.ReadFile(w.path(rootName))
		if _, gone := os.Stat(string(root)); err == nil && errors.Is(gone, os.ErrNotExist) && w.hasStore() {
			roots = append(roots, string(root))
		}
	}
	return roots, nil
}

// Relink gives w the threads and history of the project that was at oldRoot,
// stopping both owners. It refuses if w has threads of its own. A store of w's
// without threads is set aside, since it may hold checkpoints.
func (w Workspace) Relink(ctx context.Context, oldRoot string) error {
	old := w.sibling(resolve(oldRoot))
	switch {
	case old.Root == w.Root:
		return rpc.Errorf(rpc.CodeInvalidParams, "%s is this workspace already; give the path that the project had before it moved", old.Root)
	case !old.hasStore():
		return rpc.Errorf(rpc.CodeNotFound, "there is no store for %s; give the path that the project had before it moved", old.Root)
	}
	if err := w.prepare(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, w.unresponsive())
	defer cancel()
	for _, each := range []Workspace{old, w} {
		starting, err := each.lock(ctx, startLockName) // Editors start a stopped owner again.
		if err != nil {
			return err
		}
		defer starting.Close()
		if _, err := each.Stop(ctx); err != nil {
			return err
		}
	}
	if err := w.setStoreAside(); err != nil {
		return err
	}
	if err := w.recordRoot(); err != nil {
		return unusable(err)
	}
	w.markUsed()
	return unusable(os.Rename(old.path(storeName), w.path(storeName)))
}

func (w Workspace) setStoreAside() error {
	if !w.hasStore() {
		return nil
	}
	db, err := kv.Open(w.path(storeName), kv.Options{})
	if err != nil {
		return err
	}
	err = db.Scan(kv.Prefix(kv.Lists), func(_, _ []byte) error {
		return rpc.Errorf(rpc.CodeNeedsConsent,
			"%s has threads of its own; export the ones to keep, move %s away, relink, and import them", w.Root, w.path(storeName))
	})
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	return unusable(os.Rename(w.path(storeName), w.path(storeName+time.Now().Format(".20060102-150405.000"))))
}
