package terminal

import (
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// edited is the poem with these words in capitals.
func edited(words ...string) string {
	text := poem
	for _, word := range words {
		text = strings.Replace(text, word, strings.ToUpper(word), 1)
	}
	return text
}

// twoTurns edits the poem in one turn, and in the next edits it again and deletes the notes.
func twoTurns(t *testing.T) *harness.Project {
	p := project(t, rpc.ModeFull)
	turn(p, fresh("first prompt"), harness.Edit("poem.txt", "one", "ONE"))
	turn(p, next("second prompt"), harness.Edit("poem.txt", "four", "FOUR"), harness.Shell("rm -r docs"))
	return p
}

func TestRewindPreviewsAsksAndKeepsHandEdits(t *testing.T) {
	p := twoTurns(t)
	p.Write("poem.txt", edited("one", "four", "seven"))
	harness.Contains(t, cli(p, 0, "rewind", "--dry-run"), "second prompt", "restore docs/notes.txt", "poem.txt  (merged", "-FOUR", "rm -r docs",
		"would rewind 2 files and the conversation")
	harness.Contains(t, cli(p, 0, "rewind", "untouched.txt"), "agent-lsp history")
	harness.Contains(t, cli(p, 2, "rewind"), "--yes")
	harness.Contains(t, piped(p, 1, "\n", "rewind"), "Nothing was changed")
	p.Expect("docs/notes.txt", harness.Absent)

	harness.Contains(t, piped(p, 0, "y\n", "rewind"), "and the conversation", "  second prompt")
	p.Expect("poem.txt", edited("one", "seven"))
	p.Expect("docs/notes.txt", "keep\n")
	harness.Lacks(t, cli(p, 0, "log"), "second prompt")
}

func TestUndoWalksBackThroughRewinds(t *testing.T) {
	p := twoTurns(t)
	cli(p, 0, "rewind", "-y")
	cli(p, 0, "rewind", "-y")
	p.Expect("poem.txt", poem)
	cli(p, 0, "rewind", "--undo", "-y")
	p.Expect("poem.txt", edited("one"))
	cli(p, 0, "rewind", "--undo", "-y")
	p.Expect("poem.txt", edited("one", "four"))
	harness.Contains(t, cli(p, 0, "log"), "second prompt")
	harness.Contains(t, cli(p, 1, "rewind", "--undo"), "no rewind to undo")

	harness.Contains(t, cli(p, 0, "rewind", "--list", "--json"), `{"rewinds":[`)
	cli(p, 0, "rewind", "-y", "--undo", firstID(cli(p, 0, "rewind", "--list")))
	p.Expect("poem.txt", edited("one"))
}

func TestRewindKeepsToWhatIsChosen(t *testing.T) {
	p := twoTurns(t)
	cli(p, 0, "rewind", "-y", "--turn", "1", "--only")
	p.Expect("poem.txt", edited("four"))
	cli(p, 0, "-C", p.Root, "rewind", "-y", "./docs/")
	p.Expect("docs/notes.txt", "keep\n")
	p.Expect("poem.txt", edited("four"))
	harness.Contains(t, cli(p, 0, "log", "--turns"), "first prompt", "second prompt")

	cli(p, 0, "rewind", "-y", "--scope", "conversation")
	p.Expect("poem.txt", edited("four"))
	harness.Lacks(t, cli(p, 0, "log", "--turns"), "second prompt")
	harness.Contains(t, cli(p, 2, "rewind", "--turn", "5"), "has 1 turn")
}

func TestAConflictIsLeftAloneUnlessForced(t *testing.T) {
	p := twoTurns(t)
	mine := strings.Replace(edited("one"), "four", "mine", 1)
	p.Write("poem.txt", mine)
	harness.Contains(t, cli(p, 3, "rewind", "-y", "--scope", "files"), "leave   poem.txt  (conflict", "--force")
	p.Expect("poem.txt", mine)
	p.Expect("docs/notes.txt", "keep\n")
	cli(p, 0, "-C", "docs", "rewind", "-y", "--force", "../poem.txt")
	p.Expect("poem.txt", edited("one"))
}

func TestDiffShowsAThreadATurnAndWhoChangedAFile(t *testing.T) {
	p := twoTurns(t)
	harness.Contains(t, cli(p, 0, "diff"), "+ONE", "+FOUR", "-keep")
	harness.Lacks(t, cli(p, 0, "diff", "--turn", "last"), "+ONE")
	harness.Lacks(t, cli(p, 0, "diff", "docs"), "poem")
	harness.Contains(t, cli(p, 0, "diff", "--turn", "1", "--stat"), "+1 -1  poem.txt")
	harness.Contains(t, cli(p, 0, "history", "docs/notes.txt"), "deleted", "rm -r docs")
}

func TestANamedCheckpointTakesBackEveryonesChanges(t *testing.T) {
	p := project(t, rpc.ModeFull)
	harness.Contains(t, cli(p, 0, "checkpoint", "start"), "Made checkpoint")
	p.Write("poem.txt", edited("two"))
	harness.Contains(t, cli(p, 0, "checkpoint", "--list"), "start")
	harness.Contains(t, cli(p, 0, "diff", "--from", "start"), "+TWO")
	cli(p, 0, "rewind", "-y", "--checkpoint", "start")
	p.Expect("poem.txt", poem)
}
