// Package daemon finds, starts and relays to the process that owns a workspace.
//
// Each workspace has a private folder in the data folder. Its owner holds
// owner.lock there from before it opens the store until it exits, and listens
// on a socket beside it. A client that finds nobody listening takes start.lock,
// so that one client of many spawns the owner, and waits for the owner's word on
// a pipe. The kernel releases both locks, so a crash leaves nothing to clean up.
package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The content of a workspace's folder.
const (
	storeName     = "store"
	rootName      = "root" // The project's path.
	usedName      = "used" // Empty. The store has had a thread.
	ownerName     = "owner.json"
	socketName    = "socket"
	logName       = "log"
	ownerLockName = "owner.lock"
	startLockName = "start.lock"
)

// Workspace says where a project and its data are.
type Workspace struct {
	Root string // Absolute, and free of links.
	Dir  string // Its private folder, which may not exist yet.

	env config.Env // The client's.
}

// At returns the workspace whose root is the given folder.
func At(root string, env config.Env) (Workspace, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return Workspace{}, rpc.Errorf(rpc.CodeInvalidParams, "the workspace %.300q is not a folder; open one that exists", root)
	}
	return locate(root, env)
}

// Find returns the workspace of a client that works in dir and declares no
// root: the nearest enclosing folder with a store, else the repository's root,
// else dir. So that one visit to a folder cannot claim every project below it,
// the home folder and those above it enclose nothing, and a store that never
// had a thread gives way to a nearer repository.
func Find(dir string, env config.Env) (Workspace, error) {
	here, err := At(dir, env)
	if err != nil {
		return here, err
	}
	var repository *Workspace
	for w := here; ; {
		if w.hasStore() && (repository == nil || w.has(usedName)) {
			return w, nil
		}
		if _, err := os.Lstat(filepath.Join(w.Root, ".git")); err == nil && repository == nil {
			repository = new(w)
		}
		parent := filepath.Dir(w.Root)
		if parent == filepath.Dir(parent) || holdsHome(parent, env) {
			break
		}
		w = w.sibling(parent)
	}
	if repository != nil {
		return *repository, nil
	}
	return here, nil
}

// locate is At for a root that need not exist.
func locate(root string, env config.Env) (Workspace, error) {
	all, err := workspacesDir(env)
	return Workspace{Root: resolve(root), env: env}.in(all), err
}

func workspacesDir(env config.Env) (string, error) {
	data, err := config.DataDir(env)
	if err != nil {
		return "", rpc.Errorf(rpc.CodeConfig, "%w", err)
	}
	return filepath.Join(resolve(data), "workspaces"), nil
}

func (w Workspace) in(all string) Workspace {
	sum := sha256.Sum256([]byte(w.Root))
	w.Dir = filepath.Join(all, hex.EncodeToString(sum[:8]))
	return w
}

// sibling returns the workspace at root in the same data folder.
func (w Workspace) sibling(root string) Workspace {
	w.Root = root
	return w.in(filepath.Dir(w.Dir))
}

func (w Workspace) path(name string) string { return filepath.Join(w.Dir, name) }

func (w Workspace) dataDir() string { return filepath.Dir(filepath.Dir(w.Dir)) }

// LogPath returns the file that the owner logs to.
func (w Workspace) LogPath() string { return w.path(logName) }

func (w Workspace) has(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

func (w Workspace) hasStore() bool { return w.has(storeName) }

// markUsed is a hint for Find, so its failure stops nothing.
func (w Workspace) markUsed() {
	if !w.has(usedName) {
		_ = os.WriteFile(w.path(usedName), nil, 0o600)
	}
}

// prepare makes the workspace's folder, for this user alone.
func (w Workspace) prepare() error {
	// A workspace that holds the whole home folder has no outside to move the data to.
	if w.env.Get("AGENT_LSP_HOME") != "" && contains(w.Root, w.Dir) && !holdsHome(w.Root, w.env) {
		return rpc.Errorf(rpc.CodeConfig, "the data folder %s is inside the project, where a command or a commit could take it; set AGENT_LSP_HOME to a folder outside %s",
			w.dataDir(), w.Root)
	}
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return unusable(err)
	}
	return unusable(os.Chmod(w.Dir, 0o700))
}

func unusable(err error) error {
	if err == nil {
		return nil
	}
	return rpc.Errorf(rpc.CodeStorage, "use the data folder: %w; make it writable, or set AGENT_LSP_HOME to a local folder that is", err)
}

func holdsHome(dir string, env config.Env) bool {
	return env.Home() != "" && contains(dir, resolve(env.Home()))
}

func contains(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// resolve makes a path absolute and follows the links in the part of it that exists.
func resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
