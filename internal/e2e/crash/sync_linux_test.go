package crash

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The simulated disk holds the store alone. This reads the real processes' system calls, for the workspace and the data folder.
func TestFilesAndFoldersAreSyncedBeforeTheCommitThatReportsThem(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{Mode: rpc.ModeFull, Files: startFiles, Settings: "auto_title = false"})
	if err := exec.Command("strace", "-o", "/dev/null", "true").Run(); err != nil {
		t.Skipf("strace: %v", err)
	}
	trace := p.Dir("trace") + "/calls"
	e := p.Editor(h.EditorConfig{Under: []string{"strace", "-f", "-z", "-y", "-o", trace, "-e", "trace=fsync,fdatasync,mkdirat,unlinkat,/^renameat"}})
	id := e.Thread()
	turn := e.Run(id, "go", addLine("src/b.lines", "more"), h.Write("new/deep/c.txt", "c"))
	rewind := e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn})
	e.Rewind(rpc.PlanParams{RewindID: rewind.RewindID})
	p.Stop()
	e.Exited()

	call := regexp.MustCompile(`(?m)^\d+ +(\w+)\((?:\d+<(.*?)>|.*?"(.*?)"(?:.*"(.*?)")?)`)
	synced, owed, changes := map[string]bool{}, map[string]string{}, 0
	for _, m := range call.FindAllStringSubmatch(p.Read(trace), -1) {
		name, open, path, target := m[1], m[2], m[3], m[4]
		switch {
		case strings.HasSuffix(open, ".log"):
			for folder, change := range owed {
				t.Errorf("a commit came before the sync of %s after %s", folder, change)
			}
			clear(owed)
		case open != "":
			synced[open] = true
			delete(owed, open)
		case strings.HasPrefix(path, p.Root) || name == "mkdirat":
			if target != "" && !synced[path] {
				t.Errorf("%s was put in place before it was synced", target)
			}
			changes++
			delete(synced, path)
			delete(owed, path) // A folder that is gone needs none.
			owed[filepath.Dir(path)] = m[0]
		}
	}
	if changes < 15 {
		t.Errorf("the trace shows only %d changes:\n%s", changes, p.Read(trace))
	}
}
