package threads_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// openSmall is open with a model that has, and enforces, a small window.
func openSmall(t *testing.T, window int, settings string) (*h.Project, *h.Editor, rpc.ThreadID) {
	t.Helper()
	p, e, id := open(t, h.Config{
		Mode:     rpc.ModeFull,
		Settings: fmt.Sprintf("auto_title = false\n%s\n[models.\"anthropic/scripted\"]\nwindow = %d\nmax_output = 1000", settings, window),
		Files:    h.Files{"big.txt": filler("line", 6000), "a.txt": "a\n"},
	})
	p.Model.SetWindow(window)
	return p, e, id
}

func filler(word string, tokens int) string {
	line := word + strings.Repeat(" filler", 10) + "\n"
	return strings.Repeat(line, tokens*4/len(line))
}

func compactions(e *h.Editor, id rpc.ThreadID) []rpc.Entry { return e.Entries(id, rpc.KindCompaction) }

func noneRefused(t *testing.T, p *h.Project) {
	t.Helper()
	for _, r := range slices.Concat(p.Model.Requests(), p.Model.SideRequests()) {
		equal(t, "a refusal", r.Refused, "")
	}
}

func TestOldToolOutputIsTrimmedBeforeAnythingIsSummarised(t *testing.T) {
	p, e, id := openSmall(t, 24000, "")
	e.Run(id, "read it all", append(slices.Repeat([]fakemodel.Reply{h.Read("big.txt")}, 5), say("done"))...)
	c := compactions(e, id)[0].Compaction
	equal(t, "reduced", c.Trigger == rpc.CompactAuto && c.TokensAfter < c.TokensBefore*3/4, true)
	h.Contains(t, p.LastRequest().Text(), "read it all", "Shortened to save room")
	equal(t, "summaries", len(p.Model.SideRequests()), 0)
	noneRefused(t, p)
}

func TestOneHugeResultFitsASmallWindow(t *testing.T) {
	p, e, id := openSmall(t, 8000, "")
	e.Run(id, "look", h.Shell("cat big.txt big.txt"), h.Read("big.txt"), h.Read("big.txt"), say("done"))
	equal(t, "kept whole as an artifact", e.Entries(id, rpc.KindToolResult)[0].Result.ArtifactID != "", true)
	noneRefused(t, p)
}

func TestTheSummaryRollsAndHistoryStays(t *testing.T) {
	p, e, id := openSmall(t, 12000, "")
	p.Model.ScriptSide(say("SUMMARY-ONE"), say("SUMMARY-TWO"), say("SUMMARY-THREE"))
	var turns []rpc.TurnID
	for i := 0; len(compactions(e, id)) < 2; i++ {
		turns = append(turns, e.Run(id, fmt.Sprintf("question-%d-end", i), say(filler("answer", 1200))))
	}
	summaries := p.Model.SideRequests()
	h.Contains(t, summaries[0].Text(), "question-0-end")
	h.Contains(t, summaries[1].Text(), "SUMMARY-ONE")
	shown := h.Call(e, rpc.ThreadContext, of(id))
	h.Contains(t, p.LastRequest().Text(), shown.Summary, fmt.Sprintf("question-%d-end", len(turns)-1))
	h.Lacks(t, p.LastRequest().Text(), "question-0-end", "SUMMARY-ONE")
	equal(t, "entries kept", len(dialogue(e, id)), 2*len(turns))
	noneRefused(t, p)

	before := p.LastRequest().Text()
	p.Kill()
	e = e.Restart()
	found := e.Results(e.Run(id, "recall", use("search_history", h.Args{"query": "QUESTION-0-"}), say("ok")))
	h.Contains(t, p.Request(len(turns)+1).Text(), before)
	h.Contains(t, found[0].Text, "question-0-end")

	e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turns[1]})
	e.Run(id, "again", say("ok"))
	h.Contains(t, p.LastRequest().Text(), "question-0-end")
	h.Lacks(t, p.LastRequest().Text(), "SUMMARY")
}

func TestAFailedSummaryLosesNothingAndNeverLoops(t *testing.T) {
	for name, reply := range map[string]fakemodel.Reply{"error": {Status: 400, Error: "no"}, "empty": say(" ")} {
		t.Run(name, func(t *testing.T) {
			p, e, id := openSmall(t, 12000, "")
			p.Model.ScriptSide(slices.Repeat([]fakemodel.Reply{reply}, 50)...)
			turns := 0
			for ; len(compactions(e, id)) == 0; turns++ {
				e.Run(id, fmt.Sprintf("question-%d-end", turns), say(filler("answer", 700)))
			}
			h.Contains(t, compactions(e, id)[0].Text, "question-0-end")
			equal(t, "at most one attempt a turn", len(p.Model.SideRequests()) <= 3, true)
			equal(t, "entries kept", len(dialogue(e, id)), 2*turns)
			noneRefused(t, p)

			before := e.Entries(id)
			e.Run(id, "one more", say("ok"))
			h.Refused(e, rpc.ThreadCompact, of(id), rpc.CodeProvider)
			equal(t, "entries", len(e.Entries(id)), len(before)+3)
		})
	}
}

func TestALongHistoryIsSummarisedInPieces(t *testing.T) {
	p, e, id := openSmall(t, 100_000, "")
	for i := range 6 {
		e.Run(id, fmt.Sprint("q", i), say(filler("answer", 4000)))
	}
	p.Settings("auto_title = false\n[models.\"anthropic/scripted\"]\nwindow = 9000\nmax_output = 1000")
	p.Model.SetWindow(9000)
	e.Run(id, "with a smaller model", say("ok"))
	equal(t, "pieces", len(p.Model.SideRequests()) > 3, true)
	noneRefused(t, p)
}

func TestInstructionsThatFillTheWindowFailClearly(t *testing.T) {
	p, e, id := openSmall(t, 6000, "")
	p.Write("AGENTS.md", filler("rule", 4000))
	h.Contains(t, failedWith(t, e.Ended(e.Start(id, "hello")), rpc.FailContextLimit), "system prompt", "tools", "6000")
	equal(t, "requests", len(p.Model.Requests())+len(p.Model.SideRequests()), 0)
}

func TestAFinalAnswerPastTheThresholdStaysFinished(t *testing.T) {
	p, e, id := openSmall(t, 100_000, "")
	e.Run(id, "first", say("one"))
	heavy := fakemodel.Reply{Text: "done", Usage: &fakemodel.Usage{Input: 97_000, Output: 10}}
	e.Run(id, "second", heavy)
	equal(t, "requests", []int{len(p.Model.Requests()), len(p.Model.SideRequests())}, []int{2, 0})

	// The provider's count decides, and a compaction that gains nothing is not repeated.
	for range 3 {
		e.Run(id, "next", heavy)
	}
	equal(t, "compactions", len(compactions(e, id)), 1)
}

// The model server refuses any request in which a call and its result have parted.
func TestEveryCutFallsBetweenCompleteGroups(t *testing.T) {
	for limit := 2; limit <= 13; limit++ {
		t.Run(fmt.Sprint(limit, " messages"), func(t *testing.T) {
			p, e, id := openSmall(t, 100_000, fmt.Sprint("[limits]\ncontext_messages = ", limit))
			three := h.Together(h.Read("a.txt"), h.Read("a.txt"), h.Read("a.txt"))
			var turns []rpc.TurnID
			for i := range 3 {
				turns = append(turns, e.Run(id, fmt.Sprint("task-", i), three, h.Read("a.txt"), three, say("done")))
				h.Contains(t, p.LastRequest().Text(), fmt.Sprint("task-", i))
				equal(t, "bounded", len(p.LastRequest().Messages) <= max(limit, 4)+2, true)
			}
			equal(t, "results kept", len(statuses(e, id)), 21)
			e.Run(h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: id, TurnID: turns[1]}).Thread.ID, "fork", say("ok"))
			e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turns[1]})
			e.Run(id, "rewound", say("ok"))
		})
	}
}

func TestManualCompactionAndClearing(t *testing.T) {
	p, e, id := openSmall(t, 100_000, "")
	h.Call(e, rpc.ThreadCompact, of(id))
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Mode: rpc.ModePlan})
	e.Run(id, "old question", h.Read("big.txt"), say("old answer"))
	e.Run(id, "recent question", say("recent answer"))
	before := h.Call(e, rpc.ThreadContext, of(id))
	largest := slices.MaxFunc(before.Parts, func(a, b rpc.ContextPart) int { return a.Tokens - b.Tokens })
	equal(t, "what fills the window", []any{largest.Name, before.Window}, []any{"tool results", 100_000})

	p.Model.ScriptSide(say("THE SUMMARY"))
	h.Call(e, rpc.ThreadCompact, of(id))
	after := h.Call(e, rpc.ThreadContext, of(id))
	equal(t, "after", []any{after.Summary, after.Tokens < before.Tokens-4000}, []any{"THE SUMMARY", true})
	e.Run(id, "next", say("ok"))
	h.Contains(t, p.LastRequest().Text(), "THE SUMMARY", "recent answer", "Plan mode is on")
	h.Lacks(t, p.LastRequest().Text(), "old question")

	h.Call(e, rpc.ThreadClear, of(id))
	e.Run(id, "fresh", say("ok"))
	h.Lacks(t, p.LastRequest().Text(), "THE SUMMARY", "recent")
	h.Contains(t, p.LastRequest().Text(), "Plan mode is on")
	equal(t, "history", len(dialogue(e, id)), 8)
}

func TestAnImplausiblySmallCountGivesWayToTheEstimate(t *testing.T) {
	p, e, id := openSmall(t, 12000, "")
	for range 10 {
		e.Run(id, "next", fakemodel.Reply{Text: filler("answer", 1200), Usage: &fakemodel.Usage{Input: 10, Output: 1}})
	}
	noneRefused(t, p)
	equal(t, "trigger", compactions(e, id)[0].Compaction.Trigger, rpc.CompactAuto)
}
