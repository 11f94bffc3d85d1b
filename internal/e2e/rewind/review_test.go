package rewind

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func (p *project) hunks() (hunks []rpc.Hunk) {
	for _, f := range harness.Call(p.e, rpc.ReviewList, rpc.ReviewParams{ThreadID: p.thread}).Files {
		hunks = append(hunks, f.Hunks...)
	}
	return hunks
}

func (p *project) diff(params rpc.DiffParams) (summary []string) {
	for _, f := range harness.Call(p.e, rpc.CheckpointDiff, params).Files {
		summary = append(summary, strings.TrimSpace(fmt.Sprintf("%s %s +%d -%d %s", f.Kind, f.Path, f.Added, f.Removed, f.Note)))
	}
	return summary
}

func TestHunksAreKeptOrRevertedOneByOne(t *testing.T) {
	const same = "x\n1\n2\nx\n3\n4\nx\n5\n"
	p := with(t, files{"f": same})
	turn := p.turn(shell("sed -i.bak s/x/y/ f; rm f.bak"))
	listed := p.hunks()
	expect(t, "the second hunk", listed[1], rpc.Hunk{ID: listed[1].ID, OldStart: 4, NewStart: 4, OldLines: []string{"x"}, NewLines: []string{"y"}})

	harness.Call(p.e, rpc.ReviewKeep, rpc.ReviewParams{ThreadID: p.thread, Hunks: []string{listed[1].ID}})
	first := rpc.PlanParams{ThreadID: p.thread, Hunks: []string{listed[0].ID}}
	p.apply(p.plan(first, "restore ok f"))
	p.Expect("f", "x\n1\n2\ny\n3\n4\ny\n5\n")
	expect(t, "what is left to review", p.hunks(), listed[2:])
	harness.Refused(p.e, rpc.RewindPlan, first, rpc.CodeStalePlan)

	p.apply(p.plan(p.since(turn), "restore ok f"))
	p.Expect("f", same)
}

func TestReviewFollowsTodaysTextAndStartsAgainFromWhatWasKept(t *testing.T) {
	p := with(t, files{"f": numbered(9)})
	p.turn(edit("f", "line 5.", "agent"), write("new", numbered(9)))
	id := p.hunks()[0].ID
	p.e.Type("f", "typed\n"+numbered(9, 5, "agent"))
	moved := p.hunks()[0]
	expect(t, "the hunk's id and line", []any{moved.ID, moved.NewStart}, []any{id, 6})

	harness.Call(p.e, rpc.ReviewKeep, rpc.ReviewParams{ThreadID: p.thread})
	p.turn(edit("new", "line 2.", "later"))
	later := p.hunks()
	expect(t, "the hunks", later, []rpc.Hunk{{ID: later[0].ID, OldStart: 2, NewStart: 2, OldLines: []string{"line 2."}, NewLines: []string{"later"}}})
}

func TestHunkBesideAConflictNeedsNoForce(t *testing.T) {
	p := with(t, files{"f": numbered(9)})
	p.turn(edit("f", "line 2.", "agent"), edit("f", "line 8.", "agent too"))
	p.Write("f", numbered(9, 2, "agent, improved", 8, "agent too"))
	listed := p.hunks()
	p.plan(rpc.PlanParams{ThreadID: p.thread, Hunks: []string{listed[0].ID}}, "restore conflict f")
	p.apply(p.plan(rpc.PlanParams{ThreadID: p.thread, Hunks: []string{listed[1].ID}}, "restore merged f"))
	p.Expect("f", numbered(9, 2, "agent, improved"))
}

func TestChosenPathsAloneAreRewound(t *testing.T) {
	p := with(t, files{"src/a": "old\n", "src2": "old\n"})
	params := p.since(p.turn(shell("echo new | tee src/a src/b >src2")))
	params.Paths = []string{"./src/"}
	p.apply(p.plan(params, "delete ok src/b", "restore ok src/a"))
	expect(t, "the files", p.Files(), files{"src/a": "old\n", "src2": "new\n"})
}

func TestDiffsAndHistorySayWhoChangedWhat(t *testing.T) {
	p := with(t, files{"f": numbered(9), "script": "s\n"})
	p.Write("early", "before any turn\n")
	first := p.turn(edit("f", "line 1.", "agent"), shell(`mkdir -p new/dir empty; printf '\0' >new/dir/bin; chmod 755 script`))
	p.Write("f", numbered(9, 1, "agent", 5, "user"))
	second := p.turn(edit("f", "line 9.", "agent"), shell("true >>f"))

	others := []string{"created new/dir/bin +0 -0 a binary file", "modified script +0 -0 mode -rw-r--r-- became -rwxr-xr-x"}
	whole := func(f string) []string { return append([]string{"created empty +0 -0 a folder", f}, others...) }
	expect(t, "the turn's diff", p.diff(rpc.DiffParams{ThreadID: p.thread, TurnID: second}), []string{"modified f +1 -1"})
	expect(t, "the thread's diff", p.diff(rpc.DiffParams{ThreadID: p.thread}), whole("modified f +2 -2"))
	expect(t, "the diff between the turns", p.diff(rpc.DiffParams{From: string(first), To: string(second)}), whole("modified f +2 -2"))
	expect(t, "the diff until now", p.diff(rpc.DiffParams{From: string(first)}), whole("modified f +3 -3"))

	var authors []string
	for _, c := range p.history("f") {
		authors = append(authors, string(c.Author)+string(c.TurnID))
	}
	expect(t, "the authors", authors, []string{"tool" + string(second), "user", "tool" + string(first)})
	expect(t, "the first turn's files", harness.Call(p.e, rpc.CheckpointList, rpc.CheckpointListParams{ThreadID: p.thread}).Checkpoints[1].Files, 3)
}

func TestNamedCheckpointTakesBackEveryonesChanges(t *testing.T) {
	p := with(t, files{"f": "old\n"})
	p.Write("f", "before the checkpoint\n")
	made, before := p.checkpoint("good"), p.snapshot()
	expect(t, "a checkpoint with nothing new", p.checkpoint(" also  good"), rpc.CheckpointCreateResult{CheckpointID: made.CheckpointID, Skipped: true})
	p.Write("mine", "x\n")
	p.turn(edit("f", "before", "after"))
	p.Write("f", "the user's\n")
	after := p.snapshot()
	later := p.checkpoint("")

	page := harness.Call(p.e, rpc.CheckpointList, rpc.CheckpointListParams{Limit: 1})
	rest := harness.Call(p.e, rpc.CheckpointList, rpc.CheckpointListParams{Cursor: page.NextCursor})
	expect(t, "the pages", []string{page.Checkpoints[0].ID, rest.Checkpoints[0].Label, rest.NextCursor}, []string{later.CheckpointID, "good", ""})

	p.apply(p.plan(rpc.PlanParams{CheckpointID: "also  good"}, "delete ok mine", "restore ok f"))
	p.expectTree(before)
	p.apply(p.plan(rpc.PlanParams{CheckpointID: later.CheckpointID}, "restore ok f", "restore ok mine"))
	p.expectTree(after)
}
