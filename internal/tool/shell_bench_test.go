package tool

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/tool/sandbox"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// TestMain stands in for the program that a sandbox starts with.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == sandbox.EnterCommand {
		panic(sandbox.Enter(os.Args[2:]))
	}
	m.Run()
}

// BenchmarkCommand runs "true", beside the floor of a bare bash.
func BenchmarkCommand(b *testing.B) {
	env := config.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}
	b.Run("floor", func(b *testing.B) {
		for b.Loop() {
			bash := exec.Command("bash", "-c", "true")
			bash.Env = env
			if _, err := bash.CombinedOutput(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("unconfined", func(b *testing.B) { benchmarkCommand(b, env, false, 0) })
	b.Run("confined", func(b *testing.B) { benchmarkCommand(b, env, true, 0) })
	b.Run("confined among 30000 files", func(b *testing.B) { benchmarkCommand(b, env, true, 30_000) })
}

func benchmarkCommand(b *testing.B, env config.Env, confined bool, files int) {
	root := b.TempDir()
	for i := range files {
		dir := filepath.Join(root, fmt.Sprint(i/400), fmt.Sprint(i/20))
		if os.MkdirAll(dir, 0o755) != nil || os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".go")), nil, 0o644) != nil {
			b.Fatal("cannot make the files")
		}
	}
	ws, err := workspace.Open(root)
	if err != nil {
		b.Fatal(err)
	}
	s, c := New(ws, Options{DataDir: b.TempDir()}), &Caller{Config: config.Default(env)}
	defer s.Close()
	if err := s.CanSandbox(b.Context(), c.Config); confined && err != nil {
		b.Skip(err)
	}
	for b.Loop() {
		action, err := s.Prepare(b.Context(), c, "shell", `{"command": "true"}`)
		if err != nil {
			b.Fatal(err)
		}
		if r, err := action.Run(b.Context(), Exec{Sandbox: confined}); err != nil || r.Failed {
			b.Fatal(r.Text, err)
		}
	}
}
