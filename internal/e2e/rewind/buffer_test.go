package rewind

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestUnsavedTextSurvivesEditAndRewind(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]harness.EditorConfig{"saves": {}, "neovim": {Neovim: true}, "never saves": {Offers: &rpc.ClientCapabilities{}}} {
		t.Run(name, func(t *testing.T) {
			p := with(t, files{"f": numbered(9)})
			p.e = p.Editor(config)
			p.e.Type("f", numbered(9, 1, "typed before"))
			turn := p.turn(edit("f", "line 4.", "agent"), edit("f", "line 6.", "agent again"))
			typed := numbered(9, 1, "typed before", 4, "agent", 6, "agent again", 9, "typed after")
			p.e.Type("f", typed)
			rewound := p.apply(p.plan(p.since(turn), "restore merged f"))
			expect(t, "the buffer", p.e.Text("f"), numbered(9, 1, "typed before", 9, "typed after"))
			p.undo(rewound)
			p.e.Sync()
			expect(t, "the buffer after the undo", p.e.Text("f"), typed)
			history := p.history("f")
			expect(t, "the first author", history[len(history)-1].Author, rpc.AuthorUser)
		})
	}
}

func TestDiskIsRestoredUnderAnUnsavedBuffer(t *testing.T) {
	p := with(t, files{"gone": "old\n", "changed": numbered(9)})
	p.e.Type("gone", "typed\n")
	p.e.Type("changed", numbered(9, 9, "typed"))
	before := p.snapshot()
	turn := p.turn(shell("rm gone; sed -i.bak 's/line 1/x/' changed; rm changed.bak"))
	p.apply(p.plan(p.since(turn), "restore ok changed", "restore ok gone"))
	p.expectTree(before)
	expect(t, "the buffers", p.e.Text("gone")+p.e.Text("changed"), "typed\n"+numbered(9, 9, "typed"))
}

func TestWhatAFormatterMadeOfAnEditIsRecorded(t *testing.T) {
	p := with(t, files{"f": "a = 1\nb = 2\nc = 3\n"})
	p.e = p.Editor(harness.EditorConfig{Format: strings.NewReplacer("'", `"`).Replace})
	p.e.Type("f", "a = 1\nb = 2\nc = 3\ntyped\n")
	turn := p.turn(edit("f", "1", "'one'"), edit("f", "2", `"two"`))
	p.Expect("f", "a = \"one\"\nb = \"two\"\nc = 3\ntyped\n")
	p.apply(p.plan(p.since(turn), "restore ok f"))
	p.Expect("f", "a = 1\nb = 2\nc = 3\ntyped\n")
}

func TestWriteChecksContentAndNotTimes(t *testing.T) {
	p := with(t, files{"f": "old\n"})
	p.thread = p.e.Thread(rpc.ModeAsk)
	turn := p.e.Start(p.thread, "go", harness.Read("f"), write("f", "first\n"), write("f", "second\n"))
	approval := p.e.Approval()
	p.Sh("touch f")
	p.e.Approve(approval)
	approval = p.e.Approval()
	p.Write("f", "the user's\n")
	p.e.Approve(approval)
	p.e.Completed(turn)
	results := p.e.Results(turn)
	expect(t, "the writes", []rpc.CallStatus{results[1].Result.Status, results[2].Result.Status}, []rpc.CallStatus{rpc.CallCompleted, rpc.CallFailed})
	p.Expect("f", "the user's\n")
	expect(t, "recorded changes", len(p.history("f")), 1)
}

func TestParallelEditsOfOneFileAllLandAndAllGo(t *testing.T) {
	p := with(t, files{"f": numbered(18)})
	edits := func(from int, when string) (reply fakemodel.Reply) {
		for i := from; i < from+6; i++ {
			reply = harness.Together(reply, edit("f", fmt.Sprintf("line %d.", i), "edited"))
		}
		reply.When = when
		return reply
	}
	p.Model.Script(edits(7, "first helper"), edits(13, "second helper"), fakemodel.Reply{When: "first helper", Text: "ok"}, fakemodel.Reply{When: "second helper", Text: "ok"})
	task := func(prompt string) fakemodel.Reply { return fakemodel.Use("task", harness.Args{"prompt": prompt}) }
	turn := p.turn(edits(1, ""), harness.Together(task("first helper"), task("second helper")))
	p.Expect("f", strings.Repeat("edited\n", 18))
	expect(t, "task checkpoints", len(harness.Call(p.e, rpc.CheckpointList, rpc.CheckpointListParams{}).Checkpoints), 2)
	p.apply(p.plan(p.since(turn), "restore ok f"))
	p.Expect("f", numbered(18))
}
