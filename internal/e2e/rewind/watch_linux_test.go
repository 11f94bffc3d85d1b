package rewind

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// eachWatcher runs a test with no watcher, with one, and with one that reaches its limit.
// With setup scripts, the project is a repository.
func eachWatcher(t *testing.T, test func(*testing.T, *project), setup ...string) {
	t.Parallel()
	git := len(setup) > 0
	for _, watch := range []string{"off", "on", "4"} {
		t.Run(watch, func(t *testing.T) {
			t.Parallel()
			content := files{"a": "a\n", "d/b": "b\n", "d/e/c": "c\n", "mapped": "old\n"}
			config := harness.Config{Files: content, Git: git, Env: []string{"AGENT_LSP_WATCH=" + watch}}
			test(t, start(t, config, setup...))
		})
	}
}

func TestFoldersMadeOrMovedByACommandAreFollowed(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		outside := p.Dir("outside")
		p.turn(shell("mkdir -p n/e/w; echo x >n/e/w/f; mv d moved; mkdir d; echo y >>moved/e/c"))
		p.roundTrip(shell("echo y >>n/e/w/f; echo z >>moved/e/c; echo z >d/new"))
		p.roundTrip(shell("mv moved tmp; mv n moved; mv tmp n; echo x >n/e/f"))
		p.turn(shell("mv n " + outside))
		p.turn(shell("echo x >>" + outside + "/n/e/w/f; mv " + outside + "/n back"))
		p.roundTrip(shell("echo z >>back/e/w/f"))
	})
}

func TestChangeAfterAFloodOfEventsIsSeen(t *testing.T) {
	eachWatcher(t, func(t *testing.T, p *project) {
		turn, release := p.held(p.thread, "true >>a", "echo x >>d/e/c; mkdir late")
		for i := range 20_000 { // More than the kernel's default queue. Equal events in a row would be merged.
			if err := os.Chmod(p.Path([]string{"a", "mapped"}[i%2]), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		release()
		p.plan(p.since(turn), "delete ok late", "restore ok d/e/c")
		p.roundTrip(shell("echo x >late/f"))
	})
}

func TestWritesThroughHardLinksAreSeen(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		outside := p.Dir("outside")
		p.roundTrip(shell("ln d/e/c twin; echo x >>twin"))

		p.plan(p.since(p.turn(shell("ln a "+outside+"/a; echo x >>"+outside+"/a"))), "restore ok a")
		p.roundTrip(shell("echo y >>" + outside + "/a"))
		p.Expect(outside+"/a", "a\nx\n")
	})
}

func TestWritesWithoutEventsKeepTheirAuthors(t *testing.T) {
	eachWatcher(t, func(t *testing.T, p *project) {
		p.roundTrip(shell(p.unheard("a", "command")), edit("a", "command", "edited"))

		first := p.turn(shell(p.unheard("a", "first")))
		p.e.Rewind(p.since(p.turn(shell("echo second >>a"))))
		p.Expect("a", "a\nfirst\n")
		p.e.Rewind(p.since(first))

		shared := p.turn(shell(p.unheard("a", "shared")))
		p.thread = harness.Call(p.e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: p.thread}).Thread.ID
		p.apply(p.plan(p.since(shared), "restore ok a"))

		p.Sh(p.unheard("a", "user"))
		p.e.Rewind(p.since(p.turn(shell("echo command >a"))))
		p.Expect("a", "a\nuser\n")

		before := p.checkpoint("")
		p.Sh(p.unheard("a", "later"))
		expect(t, "a checkpoint is skipped", p.checkpoint("").Skipped, false)
		p.plan(rpc.PlanParams{CheckpointID: before.CheckpointID}, "restore ok a")

		p.arm("agent.dispatched=kill@2")
		p.plan(p.since(p.crashIn(shell(p.unheard("a", "command")), shell("touch ."))), "restore ok a")
	})
}

func TestWriteWithoutAnEventIsJudgedLikeAnyOther(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		p.plan(p.since(p.turn(shell(p.unheard("large", "x")))), "restore unrestorable large")

		const move = "git reset -q --soft HEAD~"
		p.plan(p.since(p.turn(harness.Together(shell(p.unheard("a", "x")), shell(move)))), "restore ok a")
		p.arm("agent.dispatched=kill@2")
		p.plan(p.since(p.crashIn(shell(p.unheard("a", "y")+"; "+move), shell("touch ."))), "restore held a")
	}, "truncate -s 70M large; for i in 1 2; do git commit -q --allow-empty -m $i; done")
}

func TestUsersWriteJustAfterACommandIsNeverRevertedUnasked(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		for i := range 5 {
			turn := p.turn(shell("true >>mapped"))
			p.Write("a", numbered(i+1))
			p.Kill()
			p.revive()
			p.e.Rewind(p.since(turn))
			p.Expect("a", numbered(i+1))
		}
	})
}

func TestFolderThatEntersCaptureBetweenStepsIsFollowed(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		for dir, script := range map[string]string{"out": "rm out/CACHEDIR.TAG", "venv": ": >.git/info/exclude"} {
			turn := p.turn(harness.Together(shell(script), shell("echo x >>"+dir+"/f")))
			p.plan(p.since(turn), "restore ok "+dir+"/f")
		}
	}, "mkdir -p .git/info out venv; echo out >.gitignore; echo venv >.git/info/exclude; touch out/CACHEDIR.TAG out/f venv/f")
}

// writeMapped changes the file "mapped" through a mapping, which stays open until unmap.
func (p *project) writeMapped() (unmap func()) {
	f, err := os.OpenFile(p.Path("mapped"), os.O_RDWR, 0)
	if err != nil {
		p.T.Fatal(err)
	}
	defer f.Close()
	memory, err := syscall.Mmap(int(f.Fd()), 0, 3, syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		p.T.Fatal(err)
	}
	copy(memory, "new")
	return func() { _ = syscall.Munmap(memory) }
}

func TestWritesThroughMappingsAreSeen(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		for _, closed := range []bool{true, false} {
			turn, release := p.held(p.thread, "true >>a", "true")
			unmap := p.writeMapped()
			if closed {
				unmap()
			}
			release()
			p.apply(p.plan(p.since(turn), "restore ok mapped"))
			p.Expect("mapped", "old\n")
		}
	})
}

func TestUsersMappingThatClosesDuringACommandStaysTheirs(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		gate := p.Dir("gates") + "/gate"
		p.Sh("mkfifo " + gate)
		second := shell("touch " + gate + ".reached; read <" + gate)
		second.Text, second.Hold = "thinking", "thought"
		turn := p.e.Start(p.thread, "go", shell("echo x >made"), second)
		harness.Await(p.e, rpc.TurnDelta, nil)
		p.history("a") // Waits for the audit.
		unmap, written := p.writeMapped(), time.Now()
		p.Eventually("file times can tell the write from the command", func() bool { return time.Since(written) > 50*time.Millisecond })
		p.Model.Release("thought")
		p.Eventually("the command runs", func() bool { return p.Read(gate+".reached") != harness.Absent })
		unmap()
		p.Sh("echo >" + gate)
		p.e.Completed(turn)
		p.plan(p.since(turn), "delete ok made")
	})
}

func TestWorkspaceThatACommandDeletedComesBackAndIsFollowed(t *testing.T) {
	eachWatcher(t, func(_ *testing.T, p *project) {
		before := p.snapshot()
		p.e.Rewind(p.since(p.turn(shell(`rm -rf "$PWD"`))))
		p.expectTree(before)
		p.roundTrip(shell("echo x >new"))
	})
}
