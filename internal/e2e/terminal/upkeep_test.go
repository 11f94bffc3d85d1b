package terminal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestThreadsAreSearchedRenamedArchivedAndDeleted(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	turn(p, fresh("about pears"))
	turn(p, fresh("about apples"))
	id := firstID(cli(p, 0, "threads", "PEARS"))
	cli(p, 0, "threads", "rename", id, "Orchard", "notes")
	harness.Lacks(t, cli(p, 0, "threads", "apples"), id)
	harness.Contains(t, cli(p, 0, "__complete", "run", "--thread", ""), id+"\tOrchard notes")

	cli(p, 0, "threads", "archive", id)
	harness.Lacks(t, cli(p, 0, "threads"), id)
	harness.Contains(t, cli(p, 0, "threads", "--archived"), id, "Orchard")
	harness.Contains(t, cli(p, 0, "threads", "fork", id[:5]), "Forked")
	cli(p, 2, "threads", "delete", id)
	cli(p, 0, "threads", "delete", "--yes", id)
	harness.Contains(t, cli(p, 1, "log", id), "deleted")
	harness.Contains(t, cli(p, 0, "log"), "about pears")
}

func TestAThreadIsExportedAndImportedElsewhere(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	turn(p, fresh("about pears"))
	harness.Contains(t, cli(p, 0, "export"), "about pears", "Done.")
	cli(p, 0, "export", "-o", "thread.MD")
	harness.Contains(t, p.Read("thread.MD"), "about pears")
	harness.Contains(t, cli(p, 1, "export", "-o", "poem.txt"), "--force")
	p.Expect("poem.txt", poem)
	cli(p, 0, "export", "-o", "thread.archive")

	other := harness.New(t)
	harness.Contains(t, cli(other, 0, "import", p.Path("thread.archive")), "Imported")
	harness.Contains(t, cli(other, 0, "import", p.Path("thread.archive")), "up to date")
	turn(other, next("and apples"))
	harness.Contains(t, other.LastRequest().Text(), "about pears")
	harness.Contains(t, cli(other, 1, "import", p.Path("thread.archive")), "--force")
	harness.Contains(t, other.CLI("import", p.Path("poem.txt")).Stderr, "archive")
}

func TestAMovedProjectIsRelinked(t *testing.T) {
	p := project(t, rpc.ModeFull)
	old := filepath.Join(p.Dir("before"), "project")
	if err := os.Rename(p.Root, old); err != nil {
		t.Fatal(err)
	}
	p.Dir("project")
	turn(p, []string{"-C", old, "go"}, harness.Edit("poem.txt", "two", "TWO"))
	harness.Contains(t, cli(p, 0, "-C", old, "stop"), "Stopped")
	harness.Contains(t, cli(p, 0, "-C", old, "stop"), "No server")
	p.Sh("mv ../before/project/* . && rmdir ../before/project")

	harness.Contains(t, cli(p, 0, "relink"), old)
	cli(p, 0, "relink", old)
	cli(p, 0, "rewind", "-y")
	p.Expect("poem.txt", poem)
}

func TestGCShowsUsageAndWhatIsNotCaptured(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Write(".gitignore", "node_modules\n")
	p.Write("node_modules/x/index.js", "x")
	cli(p, 0, "checkpoint")
	harness.Contains(t, cli(p, 0, "gc"), "Freed", "Captured: 3 files", "NOT CAPTURED", "node_modules")
}

func TestDoctorNamesEachProblemAndTrustEnablesTheProject(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	harness.Contains(t, cli(p, 0, "doctor"), "ok    provider", "anthropic/scripted", "sandbox", "consistent")
	harness.Contains(t, cli(p, 0, "models"), "openai/", "needs a key")

	p.Write(".mcp.json", `{"mcpServers": {"broken": {"command": "no-such-program"}}}`)
	harness.Contains(t, cli(p, 0, "doctor"), "agent-lsp trust")
	harness.Contains(t, piped(p, 1, "n\n", "trust"), "no-such-program")
	cli(p, 0, "trust", "--yes")
	harness.Contains(t, cli(p, 1, "doctor"), "FAIL  MCP", "broken")

	p.Settings("mode = [")
	harness.Contains(t, cli(p, 1, "doctor"), "FAIL  configuration", "config.toml")
}

func TestVersionAndCompletionStartNoServer(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	harness.Contains(t, cli(p, 0, "version"), "agent-lsp ")
	harness.Contains(t, cli(p, 0, "completion", "bash"), "complete ")
	harness.Contains(t, cli(p, 0, "__complete", "run", "--mode", ""), "auto\t")
	if p.WorkspaceDir() != "" {
		t.Error("a store was made")
	}
}
