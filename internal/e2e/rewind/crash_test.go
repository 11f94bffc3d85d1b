package rewind

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestWriteThatACrashCutShortIsSettledByWhatTheFileHolds(t *testing.T) {
	t.Parallel()
	for failpoint, want := range map[string][]string{"workspace.beforeRename": nil, "checkpoint.afterWrite": {"restore ok f"}} {
		t.Run(failpoint, func(t *testing.T) {
			p := with(t, files{"f": "old\n"})
			before := p.snapshot()
			p.arm(failpoint + "=kill")
			p.apply(p.plan(p.since(p.crashIn(edit("f", "old", "new"))), want...))
			p.expectTree(before)
		})
	}
}

func TestCommandThatACrashCutShortIsUncertain(t *testing.T) {
	p := with(t, files{"f": "old\n"})
	p.arm("checkpoint.commandRan=kill")
	turn := p.crashIn(shell("rm f"))
	p.plan(p.since(turn), "restore held f")
	p.Write("later", "the user's\n")
	p.usage()
	p.apply(p.plan(p.since(turn), "restore held f"), "f")
	expect(t, "the files", p.Files(), files{"f": "old\n", "later": "the user's\n"})
}

func TestRewindThatACrashCutShortIsFinished(t *testing.T) {
	p := with(t, files{"1": "1\n", "2": "2\n", "3": "3\n", "4": "4\n", "d/5": "5\n"})
	before := p.snapshot()
	turn := p.turn(shell("echo new | tee 1 2 3 4 >made; rm -r d; echo x >d"))
	after := p.snapshot()
	p.arm("checkpoint.restoredFile=kill@2")
	plan := harness.Call(p.e, rpc.RewindPlan, p.since(turn))
	_, _ = harness.Try(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID})
	p.e.Exited()
	p.Expect("made", "new\n") // Deletions come last.
	p.revive()
	p.expectTree(before)
	expect(t, "prompts", len(p.e.Entries(p.thread, rpc.KindUser)), 0)
	p.undo(p.apply(plan))
	p.expectTree(after)
}

func TestResumedRewindLeavesAloneWhatChangedMeanwhile(t *testing.T) {
	p := with(t, files{"a": "old\n", "b": "old\n"})
	turn := p.turn(shell("echo new | tee a b >made"))
	p.arm("checkpoint.rewindIntended=kill")
	plan := harness.Call(p.e, rpc.RewindPlan, p.since(turn))
	_, _ = harness.Try(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID})
	p.e.Exited()
	p.Sh("echo mine | tee b >made")
	p.revive()
	expect(t, "the report", lines(p.apply(plan).Files), []string{"delete conflict made", "restore ok a", "restore conflict b"})
	expect(t, "the files", p.Files(), files{"a": "old\n", "b": "mine\n", "made": "mine\n"})
}

// inStore changes the store while no owner runs.
func (p *project) inStore(change func(*kv.DB, *kv.Batch) error) {
	p.T.Helper()
	p.Stop()
	db, err := kv.Open(filepath.Join(p.WorkspaceDir(), "store"), kv.Options{})
	if err != nil {
		p.T.Fatal(err)
	}
	if err := errors.Join(db.Update(func(b *kv.Batch) error { return change(db, b) }), db.Close()); err != nil {
		p.T.Fatal(err)
	}
	p.revive()
}

func TestDamagedContentAffectsItsPathAloneUntilItIsSeenAgain(t *testing.T) {
	p := with(t, files{"a": "precious\n", "b": "old\n"})
	turn := p.turn(shell("echo new | tee a >b"))
	p.inStore(func(_ *kv.DB, b *kv.Batch) error {
		h := kv.Sum([]byte("precious\n"))
		b.Set(kv.Blobs.Str(string(h[:])), []byte("zdamage"))
		return nil
	})
	p.turn()
	harness.Contains(t, p.plan(p.since(turn), "restore unrestorable a", "restore ok b").Files[0].Reason, "damaged")
	expect(t, "problems", len(harness.Call(p.e, rpc.StoreCheck, rpc.Empty{}).Problems), 1)

	p.Write("copy", "precious\n")
	p.usage()
	p.apply(p.plan(p.since(turn), "restore ok a", "restore ok b"))
	p.Expect("a", "precious\n")
}

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func TestKilledCapturesLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const size = 3 << 20
	p := &project{Project: harness.New(t, harness.Config{Mode: rpc.ModeFull})}
	for i := range byte(6) {
		p.Write("data", noise(i, size))
		p.arm("checkpoint.captureRead=kill")
		_, _ = harness.Try(p.e, rpc.CheckpointUsage, rpc.Empty{})
		p.e.Exited()
	}
	p.revive()
	p.thread = p.e.Thread()
	p.roundTrip(shell("rm data"))
	if collected := harness.Call(p.e, rpc.StoreGC, rpc.Empty{}); collected.FreedBytes < 5*size || collected.StoreBytes > 2*size {
		t.Errorf("collected: %+v", collected)
	}
	p.Eventually("the disk space is free", func() bool {
		kilobytes, err := strconv.Atoi(strings.Fields(p.Sh("du -ck " + p.WorkspaceDir() + "/store/*.sst 2>/dev/null | tail -1"))[0])
		return err == nil && kilobytes<<10 < 2*size
	})
}

func TestHardLinkedFileThatACrashLeftHalfWrittenIsRestored(t *testing.T) {
	p := with(t, files{"f": "a long first line\nend\n"})
	p.Sh("ln f ../twin")
	p.arm("workspace.beforeTruncate=kill")
	turn := p.crashIn(edit("f", "a long first line", "short"))
	p.Expect("f", "short\nend\nst line\nend\n")
	plan := harness.Call(p.e, rpc.RewindPlan, p.since(turn))
	if len(plan.Files) != 1 || plan.Files[0].Reason == "" {
		t.Fatalf("the plan is %+v", plan.Files)
	}
	p.apply(plan, "f")
	p.Expect("f", "a long first line\nend\n")
	p.Expect("../twin", "a long first line\nend\n")
}

func TestHardLinkedFileThatACrashLeftHalfRestoredIsFinished(t *testing.T) {
	p := with(t, files{"f": "short\nend\n"})
	p.Sh("ln f ../twin")
	turn := p.turn(edit("f", "short", "a long first line"))
	p.arm("workspace.beforeTruncate=kill")
	plan := harness.Call(p.e, rpc.RewindPlan, p.since(turn))
	_, _ = harness.Try(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID})
	p.e.Exited()
	p.Expect("f", "short\nend\nst line\nend\n")
	p.revive()
	expect(t, "the report", lines(p.apply(plan).Files), []string{"restore ok f"})
	p.Expect("../twin", "short\nend\n")
}
