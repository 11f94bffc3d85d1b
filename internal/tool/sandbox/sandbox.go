// Package sandbox confines a command to what a rewind can take back: with
// bubblewrap on Linux and Seatbelt on macOS.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// The first arguments with which this program calls Enter and Execute.
const (
	EnterCommand   = "__confine"
	ExecuteCommand = "__sequel"
)

const (
	cacheName = ".cache" // In the private temporary folder
	tempAge   = 7 * 24 * time.Hour
)

// Sandbox confines the commands of one workspace. It is safe for concurrent use.
type Sandbox struct {
	Workspace *workspace.Workspace
	Dir       string   // For the private temporary and cache folders
	Hidden    []string // What to hide besides the user's secrets
	// Uncaptured returns the absolute paths that a rewind could not restore.
	Uncaptured func(context.Context) ([]string, error)

	carrying sync.Mutex
	tidied   sync.Once
	listed   atomic.Pointer[listings]
	proven   sync.Map    // The confining programs that passed the self-test
	fits     atomic.Bool // The last survey was within the limits, which spares Check one of its own.
}

// Check returns nil if commands can be confined, and otherwise the cause and the remedy.
func (s *Sandbox) Check(ctx context.Context, cfg *config.Config) error {
	program, err := s.program(cfg)
	if err != nil {
		return err
	}
	if _, ok := s.proven.Load(program); !ok {
		if err := s.selfTest(ctx, cfg); err != nil {
			return err
		}
		s.proven.Store(program, true)
	}
	if !s.fits.Load() {
		_, err = s.survey(ctx, cfg)
	}
	return err
}

// Command returns argv, confined. The caller closes its ExtraFiles once it has
// started, and runs the Sequel once it has ended. There is no unconfined
// fallback: any problem is an error.
func (s *Sandbox) Command(ctx context.Context, cfg *config.Config, argv, env []string, background bool) (*exec.Cmd, *Sequel, error) {
	l, err := s.survey(ctx, cfg)
	if err != nil {
		return nil, nil, err
	}
	cmd, err := s.confine(cfg, l, argv, env)
	return cmd, s.sequel(cfg, l, background), err
}

func (s *Sandbox) confine(cfg *config.Config, l layout, argv, env []string) (*exec.Cmd, error) {
	program, err := s.program(cfg)
	if err != nil {
		return nil, err
	}
	if l.private, err = s.prepare(); err != nil {
		return nil, fmt.Errorf("make the sandbox's folders: %w", err)
	}
	cmd, temp, err := wrap(program, l, argv)
	if err != nil {
		return nil, err
	}
	cache := filepath.Join(temp, cacheName)
	cmd.Dir = l.root
	cmd.Env = append(slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return redact.SecretVariable(name)
	}), "AGENT_LSP_SANDBOX=1", "TMPDIR="+temp, "XDG_CACHE_HOME="+cache,
		"GOCACHE="+filepath.Join(cache, "go-build"), "npm_config_cache="+filepath.Join(cache, "npm"))
	return cmd, nil
}

// program finds the confining program where no confined command can have put it.
func (s *Sandbox) program(cfg *config.Config) (string, error) {
	if programName == "" {
		return "", errors.New(remedy)
	}
	program, err := OutsideProgram(s.Workspace, cfg.Env, programName)
	if err != nil {
		return "", fmt.Errorf("%s was not found; %s", programName, remedy)
	}
	return program, nil
}

// OutsideProgram finds a program on PATH, passing over what the workspace holds.
func OutsideProgram(ws *workspace.Workspace, env config.Env, name string) (string, error) {
	for _, folder := range append(filepath.SplitList(env.Get("PATH")), "/usr/bin", "/bin") {
		if found, err := (config.Env{"PATH=" + folder}).LookPath(name, ws.Root()); err == nil {
			if p, err := ws.Resolve(found); err == nil && !p.Inside && !ws.At(found).Inside {
				return found, nil
			}
		}
	}
	return "", fmt.Errorf("%s was not found outside the workspace; install it, or add its folder to PATH", name)
}

// prepare makes the private folder, with tmp/ and an empty file, and returns its real path.
func (s *Sandbox) prepare() (string, error) {
	if err := os.MkdirAll(filepath.Join(s.Dir, "tmp"), 0o700); err != nil {
		return "", err
	}
	s.tidied.Do(s.tidy)
	empty, err := os.OpenFile(filepath.Join(s.Dir, "empty"), os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	if err := empty.Close(); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(s.Dir)
}

// tidy removes old temporary files, as the system does for its own /tmp.
func (s *Sandbox) tidy() {
	dir := filepath.Join(s.Dir, "tmp")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != cacheName && time.Since(info.ModTime()) > tempAge {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // The next owner tries again.
		}
	}
}
