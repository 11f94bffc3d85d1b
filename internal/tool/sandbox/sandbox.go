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
	"github.com/agent-lsp/agent-lsp/internal/tool/proc"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// Sandbox confines the commands of one workspace. It is safe for concurrent use.
type Sandbox struct {
	Workspace *workspace.Workspace
	Dir       string   // For the private temporary and cache folders
	Hidden    []string // What to hide besides the user's secrets
	// Uncaptured returns the absolute paths that a rewind could not restore.
	Uncaptured func(context.Context) ([]string, error)

	proven sync.Map    // The confining programs that passed the self-test
	fits   atomic.Bool // The last survey was within the limits, which spares Check one of its own.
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
// started. There is no unconfined fallback: any problem is an error.
func (s *Sandbox) Command(ctx context.Context, cfg *config.Config, argv, env []string) (*exec.Cmd, error) {
	l, err := s.survey(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return s.confine(cfg, l, argv, env)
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
	cache := filepath.Join(temp, ".cache")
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
	empty, err := os.OpenFile(filepath.Join(s.Dir, "empty"), os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	if err := empty.Close(); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(s.Dir)
}

// selfTest confines a shell in a scratch folder, and checks that it can write
// there but can neither change a read-only file nor read a hidden one.
func (s *Sandbox) selfTest(ctx context.Context, cfg *config.Config) error {
	private, err := s.prepare()
	if err != nil {
		return fmt.Errorf("make the sandbox's folders: %w", err)
	}
	root, err := os.MkdirTemp(private, "test")
	if err != nil {
		return fmt.Errorf("make the sandbox's folders: %w", err)
	}
	defer func() { _ = os.RemoveAll(root) }() // A leftover is three small files.
	l := layout{root: root, readOnly: []string{filepath.Join(root, "kept")}, hidden: []string{filepath.Join(root, "hidden")}}
	if err := errors.Join(os.WriteFile(l.readOnly[0], nil, 0o600), os.WriteFile(l.hidden[0], []byte("x\n"), 0o600)); err != nil {
		return fmt.Errorf("prepare the sandbox's self-test: %w", err)
	}
	const script = `{ echo >new && ! (echo >kept) && ! (read -r line <hidden); } 2>/dev/null && echo confined`
	cmd, err := s.confine(cfg, l, []string{"/bin/sh", "-c", script}, nil)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	test := exec.CommandContext(ctx, cmd.Path, cmd.Args[1:]...)
	test.Dir, test.Env, test.ExtraFiles, test.WaitDelay = cmd.Dir, append(cmd.Env, "PATH="+cfg.Env.Get("PATH")), cmd.ExtraFiles, time.Second
	out, _ := test.CombinedOutput() // The output decides.
	proc.CloseAll(cmd.ExtraFiles...)
	if said := strings.TrimSpace(string(out)); said != "confined" {
		return fmt.Errorf("%s did not pass its self-test (%.300q); %s", programName, said, remedy)
	}
	return nil
}
