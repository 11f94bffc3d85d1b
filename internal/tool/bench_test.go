package tool

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

// caller returns a function that makes one call, as the agent would with no checkpoints.
func caller(b *testing.B, root string) func(name, arguments string) {
	ws, err := workspace.Open(root)
	if err != nil {
		b.Fatal(err)
	}
	set := New(ws, Options{})
	b.Cleanup(set.Close)
	c := &Caller{Config: config.Default(nil), Seen: func(string) (kv.Hash, bool) { return kv.Hash{}, false }}
	return func(name, arguments string) {
		var x Exec
		action, err := set.Prepare(b.Context(), c, name, arguments)
		if err == nil && action.Edit != nil {
			x.Written, err = ws.Write(b.Context(), nil, action.Edit.Path, action.Edit.Old, action.Edit.New)
		}
		if err == nil {
			_, err = action.Run(b.Context(), x)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkGrep searches Go's own source, in turns with ripgrep.
func BenchmarkGrep(b *testing.B) {
	rg, err := exec.LookPath("rg")
	if err != nil {
		b.Skip("ripgrep is not on PATH")
	}
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	root := filepath.Join(strings.TrimSpace(string(out)), "src")
	call := caller(b, root)
	call("grep", `{"pattern":"ErrShortBuffer"}`) // Otherwise the first case alone would pay for a cold cache.
	for name, pattern := range map[string]string{
		"literal":     "ErrShortBuffer",
		"commonBytes": "internal state is",
		"regexp":      `func \w+Deadline\(`,
		"anyCase":     "(?i)deadlineexceeded",
		"eightWords":  "ErrShortBuffer|NoProgress|LimitedReader|deadlineTimer|onceCloseListener|maxPostHandler|setKeepAlive|parseTimeout",
		"either":      "ErrShortBuffer|ErrNoProgress|LimitedReader",
	} {
		b.Run(name, func(b *testing.B) {
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				call("grep", fmt.Sprintf(`{"pattern":%q}`, pattern))
				middle := time.Now()
				_, _ = exec.Command(rg, "--no-config", "--hidden", "-n", pattern, root).Output()
				ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
			}
			b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
			b.ReportMetric(float64(ours)/float64(theirs), "x-ripgrep")
		})
	}
}

func BenchmarkCall(b *testing.B) {
	b.Run("6 KB", func(b *testing.B) { benchmarkCall(b, 6_000) })
	b.Run("50 MB", func(b *testing.B) { benchmarkCall(b, 50_000_000) })
	b.Run("define", func(b *testing.B) {
		for b.Loop() {
			builtins()
		}
	})
}

func benchmarkCall(b *testing.B, size int) {
	const lines = "\tif err != nil {\n\t\treturn err\n\t}\n"
	root, text := b.TempDir(), strings.Repeat(lines, size/2/len(lines))
	if err := os.WriteFile(filepath.Join(root, "a.go"), []byte(text+"step 0\n"+text), 0o644); err != nil {
		b.Fatal(err)
	}
	call, step := caller(b, root), 0
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			call("read_file", `{"path":"a.go"}`)
		}
	})
	b.Run("edit", func(b *testing.B) {
		for ; b.Loop(); step++ {
			call("edit_file", fmt.Sprintf(`{"path":"a.go","old_text":"step %d","new_text":"step %d"}`, step, step+1))
		}
	})
}
