package rewind

import (
	"os"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestUsersNewFileStays(t *testing.T) {
	p := with(t, files{"a.txt": "old\n"})
	first := p.turn(write("new/made.txt", "x\n"))
	p.Write("notes.txt", "mine\n")
	p.Write("new/mine.txt", "mine\n")
	p.turn(edit("a.txt", "old", "new"), shell("true >>a.txt"))
	p.apply(p.plan(p.since(first), "delete ok new/made.txt", "restore ok a.txt"))
	expect(t, "the files", p.Files(), files{"a.txt": "old\n", "notes.txt": "mine\n", "new/mine.txt": "mine\n"})
}

func TestOnlyTheRewoundThreadsChangesGo(t *testing.T) {
	p := with(t, files{"a": "a\n", "b": "b\n", "shared": numbered(9)})
	turn := p.turn(edit("a", "a", "A"), edit("shared", "line 1.", "A"))
	p.e.Run(p.e.Thread(), "other", edit("b", "b", "B"), edit("shared", "line 5.", "B"))
	p.Write("shared", numbered(9, 1, "A", 5, "B", 9, "user"))
	p.turn(edit("shared", "line 7.", "A again"))
	p.apply(p.plan(p.since(turn), "restore ok a", "restore merged shared"))
	expect(t, "the files", p.Files(), files{"a": "a\n", "b": "B\n", "shared": numbered(9, 5, "B", 9, "user")})
}

func TestConflictIsLeftAloneUnlessForced(t *testing.T) {
	p := with(t, files{"f": numbered(9), "binary": "\x00old"})
	params := p.since(p.turn(edit("f", "line 2.", "agent"), write("made", "x\n"), shell(`printf '\0new' >binary`)))
	params.Scope = rpc.RewindFiles
	p.Write("f", numbered(9, 2, "agent, improved", 8, "user"))
	p.Write("made", "x\nuser\n")
	p.Write("binary", "\x00newer")
	before := p.snapshot()
	want := []string{"delete conflict made", "restore conflict binary", "restore conflict f"}
	p.apply(p.plan(params, want...))
	p.expectTree(before)

	plan := p.plan(params, want...)
	harness.Refused(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID, Force: []string{"typo"}}, rpc.CodeInvalidParams)
	forced := p.apply(plan, "f", p.Path("made"), "binary")
	expect(t, "the files", p.Files(), files{"f": numbered(9, 8, "user"), "binary": "\x00old"})
	p.undo(forced)
	p.expectTree(before)
}

func TestUsersLinesComeBackFromAFileThatTheAgentMadeAndDeleted(t *testing.T) {
	p := with(t, nil)
	turn := p.turn(write("f", "agent\n"))
	p.Write("f", "agent\nuser\n")
	p.turn(shell("rm f"))
	p.apply(p.plan(p.since(turn), "restore merged f"))
	p.Expect("f", "agent\nuser\n")
}

func TestMovedFileStaysWhileItsOldPlaceIsTaken(t *testing.T) {
	p := with(t, files{"a": "the only copy\n"})
	turn := p.turn(shell("mv a b"), shell("mv b c"))
	p.Write("a", "another\n")
	p.apply(p.plan(p.since(turn), "delete held c", "restore conflict a"))
	p.Expect("c", "the only copy\n")
}

func TestPlanIsRefusedOnceAFileChanges(t *testing.T) {
	p := with(t, files{"a": "old\n", "b": "old\n"})
	turn := p.turn(shell("echo new | tee a >b"))
	for _, change := range []func(){func() { p.Write("b", "new\nmine\n") }, func() { p.e.Type("a", "typed\n") }} {
		plan := harness.Call(p.e, rpc.RewindPlan, p.since(turn))
		change()
		harness.Refused(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID}, rpc.CodeStalePlan)
		p.Expect("a", "new\n")
	}
	expect(t, "prompts", p.e.Texts(p.thread, rpc.KindUser), []string{"go"})
	harness.Refused(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: "nonsense"}, rpc.CodeStalePlan)
	harness.Refused(p.e, rpc.RewindPlan, rpc.PlanParams{RewindID: "nonsense"}, rpc.CodeCheckpointNotFound)
	harness.Refused(p.e, rpc.RewindPlan, rpc.PlanParams{CheckpointID: "nonsense"}, rpc.CodeCheckpointNotFound)
}

func TestUndoAfterARestartReturnsFilesAndConversation(t *testing.T) {
	p := with(t, files{"f": numbered(5)})
	turn := p.turn(edit("f", "line 1.", "agent"))
	p.Write("f", numbered(5, 1, "agent")+"user\n")
	before, conversation := p.snapshot(), p.e.Texts(p.thread)
	rewound := p.apply(p.plan(p.since(turn), "restore merged f"))
	p.Kill()
	p.revive()

	expect(t, "the rewind that is listed", harness.Call(p.e, rpc.RewindList, rpc.RewindListParams{}).Rewinds[0].ID, rewound.RewindID)
	p.undo(rewound)
	p.expectTree(before)
	expect(t, "the conversation", p.e.Texts(p.thread), conversation)
	p.apply(p.plan(p.since(turn), "restore merged f"))
	p.Expect("f", numbered(5)+"user\n")
}

func TestRevertedChangeIsNotRevertedTwice(t *testing.T) {
	p := with(t, files{"f": "old\n", "g": "old\n"})
	first := p.turn(edit("f", "old", "new"))
	p.turn(edit("g", "old", "new"))
	p.apply(p.plan(rpc.PlanParams{ThreadID: p.thread, TurnID: first, Only: true}, "restore ok f"))
	p.Write("f", "new\n")
	p.apply(p.plan(p.since(first), "restore ok g"))
	expect(t, "the files", p.Files(), files{"f": "new\n", "g": "old\n"})
}

func TestGitStateIsNeverWritten(t *testing.T) {
	p := inGit(t, files{"a": "old\n", "b": "b\n"})
	turn := p.turn(shell("echo new >a; git commit -qam agent"))
	p.Sh("echo stashed >b; git stash -q; echo staged >c; git add c")
	const state = "find .git -type f | sort | xargs cksum"
	before := p.Sh(state)
	plan := p.plan(p.since(turn), "restore ok a")
	harness.Contains(t, strings.Join(plan.Untracked, "\n"), "HEAD has moved from main")
	p.apply(plan)
	expect(t, "git's files", p.Sh(state), before)
	expect(t, "the files", p.Files(), files{"a": "old\n", "b": "b\n", "c": "staged\n"})
}

func TestHarmfulRevertsAreHeld(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ command, then, path, reason string }{
		"reset":          {"git reset -q --hard HEAD~", "", "f", "moved git's HEAD"},
		"stash":          {"git stash -q", "", "f", "or stash"},
		"another branch": {"echo x >>f", "git checkout -qb other", "f", "another git branch (main)"},
		"ignored binary": {`printf '\0new' >app.bin`, "", "app.bin", "ignored binary"},
	} {
		t.Run(name, func(t *testing.T) {
			p := inGit(t, files{"f": "1\n", ".gitignore": "*.bin\n", "app.bin": "\x00old"}, "echo 2 >f; git commit -qam 2; git pack-refs --all; echo 3 >f")
			before := p.snapshot()
			turn := p.turn(shell(c.command))
			p.Sh(c.then)
			plan := p.plan(p.since(turn), "restore held "+c.path)
			harness.Contains(t, plan.Files[0].Reason, c.reason)
			p.apply(plan, c.path)
			p.expectTree(before)
		})
	}
}

func TestDatabaseIsOneUnitWithItsSidecars(t *testing.T) {
	p := with(t, files{"app.db": "SQLite format 3\x00old", "app.db-wal": "old log"})
	before := p.snapshot()
	turn := p.turn(shell("echo new >>app.db; rm app.db-wal; echo x >app.db-shm"))
	p.apply(p.plan(p.since(turn), "delete held app.db-shm", "restore held app.db", "restore held app.db-wal"), "app.db")
	p.expectTree(before)
}

func TestSaveDuringACommandIsTheUsers(t *testing.T) {
	p := with(t, files{"mine": "old\n"})
	turn, release := p.held(p.thread, "echo x >made", "echo y >>made")
	p.e.Type("mine", "saved\n")
	p.e.Save("mine")
	p.e.Sync()
	release()
	p.apply(p.plan(p.since(turn), "delete ok made"))
	p.Expect("mine", "saved\n")
	expect(t, "the author", p.history("mine")[0].Author, rpc.AuthorUser)
}

func TestOverlappingCommandsAreUncertain(t *testing.T) {
	p := with(t, files{"edited": "old\n"})
	turn, release := p.held(p.thread, "echo x >early", "echo x >late")
	other := p.e.Thread()
	otherTurn := p.e.Run(other, "other", edit("edited", "old", "new"), shell("echo x >during"))
	release()
	p.plan(p.since(turn), "delete held during", "delete ok early", "delete ok late")
	p.plan(rpc.PlanParams{ThreadID: other, TurnID: otherTurn}, "delete held during", "restore ok edited")
}

func TestBackgroundJobsChangesAreUncertain(t *testing.T) {
	p := with(t, nil)
	gate := p.Dir("gates") + "/gate"
	p.Sh("mkfifo " + gate)
	turn := p.turn(fakemodel.Use("shell", harness.Args{"command": "read <" + gate + "; echo x >out; sleep 600", "background": true}))
	p.Sh("echo >" + gate)
	p.Eventually("the job has written", func() bool { return p.Read("out") == "x\n" })
	harness.Contains(t, p.plan(p.since(turn), "delete held out").Files[0].Reason, "background job")
}

func TestReadOnlyFolderIsReportedBeforeAnythingIsWritten(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Log("no folder is read-only to root, so a file stands in the folder's place")
	}
	p := with(t, files{"a": "old\n", "ro/b": "old\n", "z": "old\n"})
	turn := p.turn(shell("echo new | tee a ro/b >z"))
	p.Sh(`if [ "$(id -u)" = 0 ]; then rm -r ro; : >ro; else chmod 555 ro; fi`)
	result := p.apply(p.plan(p.since(turn), "restore ok a", "restore unrestorable ro/b", "restore ok z"))
	expect(t, "what was applied", []bool{result.Files[0].Applied, result.Files[1].Applied, result.Files[2].Applied}, []bool{true, false, true})
	p.Expect("z", "old\n")
}

func TestFilesBelowAConflictShareIt(t *testing.T) {
	p := with(t, files{"d/e/f": "old\n"})
	turn := p.turn(shell("rm -r d"))
	p.Write("d", "the user's\n")
	p.apply(p.plan(p.since(turn), "restore conflict d", "restore conflict d/e/f"), "d", "d/e/f")
	p.Expect("d/e/f", "old\n")
}
