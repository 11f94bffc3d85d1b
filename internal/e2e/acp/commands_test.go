package acp

import (
	"fmt"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestRewindPreviewsConfirmsAndIsUndone(t *testing.T) {
	e := start(project(t, rpc.ModeFull))
	harness.Contains(t, e.prompt("/rewind"), "0 turns")
	e.prompt("shout", harness.Edit("poem.txt", "one", "ONE"), harness.Shell("echo x > made.txt"), fakemodel.Say("Done."))
	both := strings.Replace(poem, "one", "ONE", 1) + "mine\n"
	e.Write("poem.txt", both)
	harness.Contains(t, e.prompt("/undo"), "no rewind to undo")
	harness.Contains(t, e.prompt("/rewind everything"), "Nothing was changed")

	e.choose("Leave", "Rewind 2 files and the conversation", "Rewind")
	harness.Contains(t, e.prompt("/rewind"), "Nothing was changed")
	e.Expect("poem.txt", both)
	preview := *e.requests()[0].ToolCall.Content.Ptr()
	harness.Contains(t, preview[0].Content.Content.Text.Text, "delete `made.txt`", "restore `poem.txt` (merged)")
	harness.Contains(t, preview[2].Diff.NewText, "one\ntwo")

	harness.Contains(t, e.prompt("/rewind"), "Rewound 2 files", "shout")
	e.Expect("poem.txt", poem+"mine\n")
	e.Expect("made.txt", harness.Absent)
	e.prompt("/undo")
	e.Expect("poem.txt", both)
	e.Expect("made.txt", "x\n")
	expect(t, "model requests", len(e.Model.Requests()), 3)
}

func TestRewindLeavesAConflictUnlessForced(t *testing.T) {
	e := start(project(t, rpc.ModeFull))
	e.prompt("first", harness.Edit("poem.txt", "one", "ONE"))
	e.prompt("second")
	mine := strings.Replace(poem, "one", "mine", 1)
	e.Write("poem.txt", mine)
	harness.Contains(t, e.prompt("/rewind 2 files"), "leave `poem.txt` (conflict)", "force")
	e.Expect("poem.txt", mine)
	e.choose("Rewind 1 file")
	e.prompt("/rewind 2 files force")
	e.Expect("poem.txt", poem)
}

func TestForkCompactAndTheProjectsCommands(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Write(".agent-lsp/commands/greet.md", "Say hello to $ARGUMENTS.")
	e := start(p)
	var names []string
	for _, c := range last(e, func(u sdk.SessionUpdate) *sdk.SessionAvailableCommandsUpdate { return u.AvailableCommandsUpdate }).AvailableCommands {
		names = append(names, c.Name)
	}
	harness.Contains(t, fmt.Sprint(names), "rewind undo fork compact", "greet")
	e.prompt("/greet Ada", fakemodel.Say(strings.Repeat("Hello. ", 500)))
	harness.Contains(t, e.LastRequest().Text(), "Say hello to Ada.")

	fork := sdk.SessionId(strings.Split(e.prompt("/fork"), "`")[1])
	e.prompt("again")
	harness.Contains(t, e.prompt("/compact"), "Compacted")
	e.prompt("go on")
	harness.Lacks(t, e.LastRequest().Text(), "Hello. Hello.")

	e.load(fork)
	e.prompt("in the fork")
	harness.Contains(t, e.LastRequest().Text(), "Hello. Hello.")
}
