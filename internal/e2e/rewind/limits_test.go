package rewind

import (
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestFileTooLargeToDiffIsStillRewound(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("x", 1023) + "\n"
	content := files{"below": strings.Repeat(line, 4095), "above": strings.Repeat(line, 40_000)}
	p := start(t, harness.Config{Files: content, NoRace: true})
	turn := p.turn(shell("echo more | tee -a below >>above"))
	diffs := harness.Call(p.e, rpc.CheckpointDiff, rpc.DiffParams{ThreadID: p.thread}).Files
	expect(t, "the larger file's diff and note", []string{diffs[0].Diff, diffs[0].Note}, []string{"", "too large to show"})
	harness.Contains(t, diffs[1].Diff, "+more\n")
	p.apply(p.plan(p.since(turn), "restore ok above", "restore ok below"))
	expect(t, "whether both are as they were", p.Read("above") == content["above"] && p.Read("below") == content["below"], true)
}

func TestOnlyTheLatestPlansCanBeApplied(t *testing.T) {
	p := with(t, files{"f": "old\n"})
	turn := p.turn(edit("f", "old", "new"))
	var plans []rpc.Plan
	for range 33 {
		plans = append(plans, p.plan(p.since(turn), "restore ok f"))
	}
	harness.Refused(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: plans[0].PlanID}, rpc.CodeStalePlan)
	p.apply(plans[1])
	p.Expect("f", "old\n")
}
