//go:build unix

package terminal

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestTheDemoNeedsOnlyAShellAndUsesNothingOfTheUsers(t *testing.T) {
	p := project(t, rpc.ModePlan)
	p.Settings("this is not TOML")
	bin := p.Dir("bin")
	for _, name := range []string{"sh", "rm"} {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	cmd := p.Command("demo")
	cmd.Env = append(cmd.Env, "PATH="+bin)
	out := exited(p, 0, p.Exec(cmd))
	harness.Contains(t, out, "scripted", "FAIL", "+echo $((unit * count", "PASS", "deleted notes/ideas.txt", "merged")
	harness.Lacks(t, out, "PASS\n  │ PASS")
	_, after, _ := strings.Cut(out, "$ cat notes/ideas.txt")
	harness.Contains(t, after, "Free shipping", "# Usage", "unit + count")
	if len(p.Model.Requests()) > 0 || p.WorkspaceDir() != "" {
		t.Error("the demo used the user's model or data folder")
	}
	expectNoTrace(p)
}

func TestADemoWhoseReaderLeavesStillCleansUp(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	proc := p.Start(p.Command("demo"))
	_ = proc.Close()
	proc.Exited()
	expectNoTrace(p)
}

func expectNoTrace(p *harness.Project) {
	p.T.Helper()
	if left, err := os.ReadDir(p.Dir("tmp")); len(left) > 0 || err != nil {
		p.T.Errorf("the demo left %v (%v)", left, err)
	}
	commandLines, _ := filepath.Glob("/proc/*/cmdline")
	for _, path := range commandLines {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), p.Dir("tmp")) {
			p.T.Errorf("the demo left a process: %q", line)
		}
	}
}
