package threads_test

import (
	"fmt"
	"os"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Each round would leave 30 of whatever a turn leaked, and 5 of whatever a thread, a command or a client did.
func TestGoroutinesAndOpenFilesLevelOff(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{Mode: rpc.ModeFull, Files: h.Files{"a.txt": "old\n"}})
	e := p.Editor()
	round := func() {
		for range 5 {
			visitor := p.Editor()
			id := visitor.Thread()
			visitor.Run(id, "work", h.Read("a.txt"), h.Edit("a.txt", "old", "new"), h.Shell("echo old >a.txt"), say("done"))
			for range 5 {
				visitor.Run(id, "talk", say("ok"))
			}
			visitor.Quit()
		}
	}
	counts := func() (goroutines, files int) {
		status := h.Call(e, rpc.WorkspaceStatus, rpc.Empty{})
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", status.PID))
		equal(t, "error", err, nil)
		return status.Goroutines, len(open)
	}
	round()
	goroutines, files := counts()
	round()
	round()
	// The slack is for one more connection to the model, which a title may have needed.
	p.Eventually(fmt.Sprintf("the owner is back at %d goroutines and %d open files", goroutines, files), func() bool {
		nowGoroutines, nowFiles := counts()
		return nowGoroutines <= goroutines+4 && nowFiles <= files+4
	})
}
