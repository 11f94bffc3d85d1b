package sandbox

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

const asideSuffix = ".sandboxed"

// Sequel is what must follow a confined command. A mount protects only a path
// that exists, so the command can make a .git or a configuration file. Git would
// run that repository's hooks and settings with the user's rights, and no rewind
// would remove it. Under another name it is inert, and captured like any file.
type Sequel struct {
	sandbox *Sandbox
	before
}

// identity tells a file from any other, wherever it is moved.
type identity [3]uint64

// before is how things stood when the command began.
type before struct {
	Root       []byte // A name need not be UTF-8.
	Env        config.Env
	Deny       []string
	Background bool
	Began      time.Time
	Repos      []identity
	Configs    []string // Relative to Root
}

func (s *Sandbox) sequel(cfg *config.Config, l layout, background bool) *Sequel {
	q := &Sequel{s, before{Root: []byte(l.root), Deny: cfg.Permissions.Deny, Background: background, Began: time.Now()}}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME"} { // All that rules and ConfigPaths read.
		q.Env = append(q.Env, name+"="+cfg.Env.Get(name))
	}
	for _, repo := range l.repos {
		if info, err := os.Lstat(repo); err == nil {
			q.Repos = append(q.Repos, identify(info))
		}
	}
	q.Configs = q.configs()
	return q
}

// Will returns a word from which Execute runs the sequel, should this process die before it can.
func (q *Sequel) Will() string {
	data, _ := json.Marshal(q.before, jsontext.AllowInvalidUTF8(true)) // Its types all encode.
	return base64.RawURLEncoding.EncodeToString(data)
}

// Execute runs the sequel of a command that died with the process that started it.
func Execute(will string) error {
	q := &Sequel{sandbox: &Sandbox{}}
	data, err := base64.RawURLEncoding.DecodeString(will)
	if err == nil {
		err = json.Unmarshal(data, &q.before)
	}
	if err == nil {
		q.sandbox.Workspace, err = workspace.Open(string(q.Root))
	}
	if err == nil {
		q.SetAside()
	}
	return err
}

func (q *Sequel) config() *config.Config {
	return &config.Config{Env: q.Env, Permissions: config.Permissions{Deny: q.Deny}}
}

// configs returns the agent's configuration that is now in the workspace.
func (q *Sequel) configs() (found []string) {
	ws := q.sandbox.Workspace
	for _, path := range q.sandbox.real(policy.ConfigPaths(ws, q.config())) {
		if p := ws.At(path); p.Inside && p.Rel != "." {
			found = append(found, p.Rel)
		}
	}
	return found
}

// SetAside renames what the ended command made, and returns what to tell the
// model. The user may have been at work meanwhile, and beside a background job
// probably was, so what can run no program stays if it may be theirs.
func (q *Sequel) SetAside() string {
	ws := q.sandbox.Workspace
	found, _ := q.sandbox.scan(context.Background(), q.config()) // Past its limit, what it has found still counts.
	made := slices.DeleteFunc(found.repos, q.spares)
	for _, rel := range q.configs() {
		if !q.Background && !slices.Contains(q.Configs, rel) {
			made = append(made, ws.At(rel).Abs)
		}
	}
	var notes []string
	for _, path := range outermost(made) {
		if aside, err := moveAside(path); err != nil {
			notes = append(notes, fmt.Sprintf("%s could not be renamed (%v), so ask the user to remove it", ws.At(path).Rel, err))
		} else {
			notes = append(notes, ws.At(path).Rel+" is now "+ws.At(aside).Rel)
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return "The sandbox keeps no new repository or agent configuration; to make one, ask with unsandboxed. " + strings.Join(notes, "; ")
}

func (q *Sequel) spares(repo string) bool {
	info, err := os.Lstat(repo)
	if err != nil || q.knows(repo) {
		return true
	}
	own, common := workspace.GitDirs(filepath.Dir(repo))
	// A worktree or submodule of a repository that was read-only cannot be the command's.
	for _, target := range q.sandbox.real([]string{own}) {
		for dir := target; info.Mode().IsRegular() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if q.knows(dir) {
				return true
			}
		}
	}
	inert, cloned := policy.InertRepository(common)
	// File times come from a coarse clock.
	return inert && info.IsDir() && own == common && (q.Background || cloned || info.ModTime().Before(q.Began.Add(-2*time.Second)))
}

// knows reports whether path is a repository that was there before the command.
func (q *Sequel) knows(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && slices.Contains(q.Repos, identify(info))
}

func moveAside(path string) (string, error) {
	aside := path + asideSuffix
	for n := 2; workspace.Exists(aside); n++ {
		aside = fmt.Sprint(path, asideSuffix, n)
	}
	if dir, err := os.Stat(filepath.Dir(path)); err == nil && dir.Mode()&0o200 == 0 {
		_ = os.Chmod(filepath.Dir(path), dir.Mode()|0o200) // The rename reports a failure.
	}
	return aside, os.Rename(path, aside)
}
