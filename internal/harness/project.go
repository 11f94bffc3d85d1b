// Package harness drives the built binary as editors and terminals do: over
// stdio, on real files and a real store. Only the model is scripted.
//
//	p := harness.New(t, harness.Config{Files: harness.Files{"a.txt": "old\n"}})
//	e := p.Editor()
//	thread := e.Thread()
//	turn := e.Start(thread, "fix it", harness.Edit("a.txt", "old", "new"), fakemodel.Say("done"))
//	e.Approve(e.Approval())
//	e.Completed(turn)
//	p.Expect("a.txt", "new\n")
//	e.Rewind(rpc.PlanParams{ThreadID: thread, TurnID: turn})
//
// [Call], [Refused], [Await] and [All] reach any method and notification. A
// helper that fails ends the test, so helpers belong on the test's goroutine;
// elsewhere use [Try].
//
// A test ends with store/check, a check that the model was sent nothing that a
// real one refuses, a search of the owner's log for crashes and data races, and
// the owner's exit.
//
// The binary is built with -tags failpoints, and with -race if the test is.
// AGENT_LSP_TEST_BINARY names one to use in its place.
package harness

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Timeout bounds every wait. It is generous, since only a failing test meets it.
const Timeout = 90 * time.Second

// Config describes a project. The zero value is an empty one.
type Config struct {
	Files    Files
	Mode     rpc.Mode // Of new threads; ask by default.
	Provider string   // anthropic by default; "none" sets no model and no key.
	Settings string   // The user's config.toml.
	Env      []string // Further variables, for every process.
	Git      bool     // Commit Files to a new repository.
	// Damaged leaves out the final store/check, for a test that breaks the store.
	Damaged bool
	// NoRace keeps the race detector out of the binary, for a test that measures it or gives it many megabytes.
	NoRace bool
}

// Project is a scratch project with a home folder, a data folder and a model of its own.
type Project struct {
	T                   testing.TB
	Root, Home, DataDir string
	Model               *fakemodel.Server
	// Env is the whole environment of the processes started from now on. A later entry wins.
	Env []string

	config  Config
	binary  string
	scratch string

	mu        sync.Mutex
	processes []*Process
	editors   map[string]*Editor // By root: the latest that has the project's own environment.
}

// New makes a project. No process runs until an editor or a command is started.
func New(t testing.TB, config ...Config) *Project {
	t.Helper()
	p := &Project{T: t, config: first(config), editors: map[string]*Editor{}, binary: binary(t, Race() && !first(config).NoRace)}
	scratch, err := os.MkdirTemp("", "lsp")
	p.must(err)
	p.scratch, err = filepath.EvalSymlinks(scratch)
	p.must(err)
	p.Root, p.Home, p.DataDir = p.Dir("project"), p.Dir("home"), filepath.Join(p.scratch, "data")
	p.Model, err = fakemodel.Start()
	p.must(err)
	t.Cleanup(p.finish)

	p.Env = p.environment()
	for path, text := range p.config.Files {
		p.Write(path, text)
	}
	if p.config.Settings != "" {
		p.Settings(p.config.Settings)
	}
	if p.config.Git {
		p.Sh("git init -q -b main && git add -A && git commit -q --allow-empty -m start")
	}
	return p
}

func (p *Project) environment() []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.Home, "TMPDIR=" + p.Dir("tmp"), "AGENT_LSP_HOME=" + p.DataDir,
		"GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	if provider := cmp.Or(p.config.Provider, "anthropic"); provider != "none" {
		env = append(env, p.Model.Env(provider)...)
	}
	if p.config.Mode != "" {
		env = append(env, "AGENT_LSP_MODE="+string(p.config.Mode))
	}
	return append(env, p.config.Env...)
}

// Dir makes a scratch folder outside the project.
func (p *Project) Dir(name string) string {
	p.T.Helper()
	dir := filepath.Join(p.scratch, name)
	p.must(os.MkdirAll(dir, 0o755))
	return dir
}

// Settings replaces the user's config.toml.
func (p *Project) Settings(toml string) {
	p.T.Helper()
	p.Write(filepath.Join(p.Home, ".config", "agent-lsp", "config.toml"), toml)
}

// Context ends after Timeout.
func (p *Project) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	_ = cancel // The timeout releases it.
	return ctx
}

// Request waits for the model's nth request, counted from 1. Side requests do not count.
func (p *Project) Request(n int) fakemodel.Request {
	p.T.Helper()
	request, err := p.Model.Await(p.Context(), n)
	if err != nil {
		p.T.Fatalf("await model request %d: %v", n, err)
	}
	return request
}

// LastRequest returns the model's latest request.
func (p *Project) LastRequest() fakemodel.Request {
	p.T.Helper()
	return p.Request(max(1, len(p.Model.Requests())))
}

// Eventually polls for a condition that no notification announces.
func (p *Project) Eventually(what string, holds func() bool) {
	p.T.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.T.Fatalf("timed out waiting until %s", what)
		}
	}
}

// Command prepares agent-lsp with arguments, in the project and its environment.
func (p *Project) Command(args ...string) *exec.Cmd { return p.Program(p.binary, args...) }

// Program is Command for any program.
func (p *Project) Program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.Root, append([]string{}, p.Env...), time.Second
	return cmd
}

// Output is how a command ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// CLI runs agent-lsp with arguments and no terminal.
func (p *Project) CLI(args ...string) Output {
	p.T.Helper()
	return p.Exec(p.Command(args...))
}

// Exec runs a prepared command to its end.
func (p *Project) Exec(cmd *exec.Cmd) Output {
	p.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	p.must(cmd.Start())
	overdue := time.AfterFunc(Timeout, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait()
	if !overdue.Stop() {
		p.T.Fatalf("%v timed out:\n%s%s", cmd.Args, &stdout, &stderr)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Sh runs a script as the user would, and returns its output. It must succeed.
func (p *Project) Sh(script string) string {
	p.T.Helper()
	out := p.Exec(p.Program("sh", "-ec", script))
	if out.Code != 0 {
		p.T.Fatalf("%s: exit %d\n%s%s", script, out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

func (p *Project) must(err error) {
	p.T.Helper()
	if err != nil {
		p.T.Fatal(err)
	}
}

func first[T any](optional []T) (value T) {
	if len(optional) > 0 {
		return optional[0]
	}
	return value
}
