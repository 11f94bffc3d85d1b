package rewind

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestCommandsChangesAreUndone(t *testing.T) {
	p := with(t, files{"a.txt": "old\n", "b.txt": "b\n"})
	before := p.snapshot()
	turn := p.turn(shell("sed -i.bak s/old/new/ a.txt; rm b.txt a.txt.bak; echo c >c.txt"))
	events := harness.Await(p.e, rpc.WorkspaceDidEdit, nil)
	expect(t, "changes that the editor heard of", len(events.Changes), 3)

	plan := p.plan(p.since(turn), "delete ok c.txt", "restore ok a.txt", "restore ok b.txt")
	harness.Contains(t, plan.Files[1].Diff, "-new\n+old\n")
	harness.Contains(t, strings.Join(plan.Untracked, "\n"), "sed -i", "outside the sandbox")
	expect(t, "the previewed text", harness.Call(p.e, rpc.ContentRead, rpc.ContentParams{Hash: plan.Files[1].Target}).Text, "old\n")
	result := p.apply(plan)
	p.expectTree(before)

	p.Write("a.txt", "later\n")
	expect(t, "the repeated result", p.apply(plan), result)
	p.Expect("a.txt", "later\n")
}

func TestEveryKindOfChangeIsUndoneExactly(t *testing.T) {
	p := with(t, files{"f": "file\n", "d/one": "1\n", "d/sub/two": "2\n", "other/one": "other\n", "name": "n\n"},
		"mkdir empty; ln -s f link; ln -s nowhere dangling; echo s >script; chmod 755 script; echo k >key; chmod 600 key; : >nothing")
	scripts := []string{
		"mv f g; mv d e", "mv name NAME", "mv d D",
		"chmod 644 script; chmod 4755 f; chmod 700 d; chmod 444 key",
		"rm link dangling nothing; ln -s d link; ln -s f fresh", "rm link; echo text >link; rm f; ln -s script f",
		"rmdir empty; mkdir -p new/er/est", "rm f; mkdir -p f/g; echo x >f/g/h", "rm -r d; echo x >d",
		"rm -r d; ln -s other d", "rm -r d; ln -s d/loop d", "rm link; mkdir link; echo x >link/one",
		"mkdir -p ro/in; echo x >ro/in/f; echo y >d/new; chmod 555 ro/in ro d",
		`printf x >"$(printf 'new\nline')"; printf y >' -dash \\ "q" '`,
		"head -c 3000000 /dev/urandom >big; cat big >>f", "rm -rf ./*",
	}
	if runtime.GOOS == "linux" {
		scripts = append(scripts, `mkdir "$(printf 'dir\377')"; printf z >"$(printf 'dir\377/caf\351')"`)
	}
	for _, script := range scripts {
		t.Log(script)
		p.roundTrip(shell(script))
	}
}

func TestDaysWorkSurvivesResetAndClean(t *testing.T) {
	p := inGit(t, files{"main.go": "committed\n", ".gitignore": ".env\n"},
		"echo edited >>main.go; mkdir -p new/pkg; echo new >new/pkg/new.go; echo KEY=1 >.env; echo staged >staged; git add staged")
	p.Write("main.go", "edited since the first capture\n")
	p.roundTrip(shell("git reset -q --hard && git clean -qfdx"))
}

func TestLinksAndModesSurviveEditAndRewind(t *testing.T) {
	p := with(t, files{"real": "real\n", "hard": "hard\n", "script": "script\n", "key": "key\n"},
		"ln -s real link; ln hard twin; chmod 755 script; chmod 600 key")
	p.roundTrip(edit("link", "real", "x"), edit("hard", "hard", "x"), edit("script", "script", "x"), edit("key", "key", "x"))
	p.roundTrip(shell("echo more >>twin"))
	p.Sh("test hard -ef twin")
}

func TestRestoreNeverWritesThroughALinkThatACommandMade(t *testing.T) {
	p := with(t, files{"a": "a\n", "b": "b\n"})
	before := p.snapshot()
	p.e.Rewind(p.since(p.turn(shell("ln -f b a"))))
	p.expectTree(before)
}

func TestRestoreNeverWritesThroughALinkedFolder(t *testing.T) {
	p := with(t, files{"d/f": "old\n"})
	turn := p.turn(edit("d/f", "old", "new"), write("d/made", "made\n"))
	outside := p.Dir("outside")
	p.Sh("mv d/* " + outside + "; rmdir d; ln -s " + outside + " d")
	p.apply(p.plan(p.since(turn), "delete noop d/made", "restore unrestorable d/f"), "d/f")
	p.Expect(filepath.Join(outside, "f"), "new\n")
	p.Expect(filepath.Join(outside, "made"), "made\n")
}

func TestIgnoredFilesAreRestoredAndLeavingCaptureIsNoDeletion(t *testing.T) {
	p := inGit(t, files{".gitignore": "local.cfg\nnode_modules/\n", "local.cfg": "old\n", "node_modules/m/i.js": "old\n"})
	before := p.checkpoint("before").CheckpointID
	p.Sh("echo data/ >>.gitignore; mkdir data; echo 1 >data/rows")
	p.roundTrip(edit("local.cfg", "old", "new"), edit("node_modules/m/i.js", "old", "new"))

	p.apply(p.plan(rpc.PlanParams{CheckpointID: before}, "delete held data/rows", "restore ok .gitignore"))
	p.Expect("data/rows", "1\n")

	turn := p.turn(shell("echo local.cfg >.gitignore"))
	p.apply(p.plan(p.since(turn), "restore ok .gitignore"))
	expect(t, "changes to a file that entered and left capture", len(p.history("node_modules/m/i.js")), 4)
	harness.Contains(t, p.notCaptured(), "node_modules: it is ignored and can be rebuilt", ".git: ")
}

func TestIgnoredFolderThatOutgrowsItsBudgetIsNamed(t *testing.T) {
	p := with(t, files{".gitignore": "data\ncache\n", "data/seed": "seed\n", "cache/CACHEDIR.TAG": "Signature\n"})
	turn := p.turn(shell("rm -r data/seed cache; cd data; seq 2100 | xargs touch"))
	plan := p.plan(p.since(turn), "restore ok data/seed")
	harness.Contains(t, strings.Join(plan.Untracked, "\n"), "data was modified", "more than 2,000 entries", "cache was deleted")
	p.apply(plan)
	p.Expect("data/seed", "seed\n")
	p.Expect("data/2100", "")
}

func TestEditOutsideTheWorkspaceIsUndone(t *testing.T) {
	p := with(t, nil)
	outside := filepath.Join(p.Dir("outside"), "new", "f.txt")
	turn := p.turn(write(outside, "x\n"))
	p.apply(p.plan(p.since(turn), "delete ok "+outside))
	p.Sh("test ! -e " + filepath.Dir(outside))
}

func TestNestedRepositoriesAreOrdinaryFiles(t *testing.T) {
	p := inGit(t, files{"top": "old\n"}, `
		for r in nested ../lib; do git init -q $r; echo old >$r/f; git -C $r add f; git -C $r commit -qm f; done
		git -c protocol.file.allow=always submodule -q add "$PWD/../lib" sub; git worktree add -q linked; git init -q unborn`)
	const gitData = "find . -path '*/.git*' -type f | sort | xargs cksum"
	before, gitBefore := p.snapshot(), p.Sh(gitData)
	p.arm("checkpoint.captureRead=kill")
	p.Write("unborn/f", "the user's\n")
	before["unborn/f"] = p.snapshot()["unborn/f"]
	_, _ = harness.Try(p.e, rpc.CheckpointUsage, rpc.Empty{})
	p.revive()

	turn := p.turn(edit("nested/f", "old", "new"), shell("echo new >sub/f; rm linked/top unborn/f"))
	p.apply(p.plan(p.since(turn), "restore ok linked/top", "restore ok nested/f", "restore ok sub/f", "restore ok unborn/f"))
	p.expectTree(before)
	expect(t, "git's files", p.Sh(gitData), gitBefore)
}

func TestWhatCannotBeCapturedIsShownAndSpoilsNothing(t *testing.T) {
	p := with(t, files{"f": "v1\n", "grows": "small\n"}, "mkfifo pipe; echo x >secret; chmod 0 secret; git init -q unborn; : >sparse")
	if err := os.Truncate(p.Path("sparse"), 5<<30); err != nil {
		t.Fatal(err)
	}
	p.turn(shell("echo v2 >f"))
	turn := p.turn(shell("echo v3 >f; echo x >>sparse; dd of=grows bs=1 count=0 seek=70000000 </dev/null"))
	p.apply(p.plan(p.since(turn), "restore ok f", "restore unrestorable grows", "restore unrestorable sparse"), "grows", "sparse")
	p.Expect("f", "v2\n")
	p.Sh("test $(wc -c <grows) -eq 70000000")
	harness.Contains(t, p.notCaptured(), "sparse: it is larger than 64 MiB", "pipe: it is a socket", "unborn/.git: ")
	if os.Geteuid() != 0 {
		harness.Contains(t, p.notCaptured(), "secret: it cannot be read")
	}
}

// AGENT_LSP_TREE_FILES sets the number of other files, which are enough for the watcher.
func TestSameSizeEditWithItsTimePutBackIsSeenAmongManyFiles(t *testing.T) {
	t.Parallel()
	count, _ := strconv.Atoi(os.Getenv("AGENT_LSP_TREE_FILES"))
	content := files{"f": "0\n", "ref": ""}
	for i := range max(count, 400) {
		content[fmt.Sprint("many/", i/100, "/", i)] = fmt.Sprintln(i)
	}
	for _, watch := range []string{"off", ""} {
		config := harness.Config{Files: content, Env: []string{"AGENT_LSP_WATCH=" + watch}}
		p := start(t, config, "touch -t 202001010000 f ref; dd of=sparse bs=1 count=0 seek=5000000000 </dev/null")
		expect(t, "captured files", p.usage().Files, len(content))
		var turns []rpc.TurnID
		for i := 1; i <= 5; i++ {
			turns = append(turns, p.turn(shell(fmt.Sprintf("echo %d >f; touch -r ref f", i))))
		}
		for i := 4; i >= 0; i-- {
			p.apply(p.plan(p.since(turns[i]), "restore ok f"))
			p.Expect("f", fmt.Sprintln(i))
		}
	}
}

func TestHomeFolderIsNotCapturedButFileToolsAre(t *testing.T) {
	t.Parallel()
	p := &project{Project: harness.New(t, harness.Config{Mode: rpc.ModeFull, Files: files{"notes": "old\n", "photo": "x\n"}})}
	p.Env = append(p.Env, "HOME="+p.Root)
	p.e = p.Editor()
	p.thread = p.e.Thread()
	plan := p.plan(p.since(p.turn(edit("notes", "old", "new"), shell("echo y >photo"))), "restore ok notes")
	harness.Contains(t, strings.Join(plan.Untracked, "\n"), "echo y >photo", "home or root folder")
	p.apply(plan)
	p.Expect("notes", "old\n")
	expect(t, "captured files", p.usage().Files, 0)
}

func TestFirstCaptureShowsProgress(t *testing.T) {
	p := with(t, files{"a": "12345"})
	expect(t, "captured bytes", p.usage().Bytes, 5)
	p.Eventually("progress arrives", func() bool { return strings.Contains(strings.Join(p.e.Methods(), " "), "$/progress") })
}

func TestEditsBesideTheFirstCaptureAreRecordedOnce(t *testing.T) {
	t.Parallel()
	content := files{"d/big": noise(1, 12<<20)}
	var calls []fakemodel.Reply
	for i := range 10 {
		content[fmt.Sprint("d/", i)] = "old\n"
		calls = append(calls, edit(fmt.Sprint("d/", i), "old", "new"), write(fmt.Sprint("new/", i, "/f"), "x\n"))
	}
	p := &project{Project: harness.New(t, harness.Config{Mode: rpc.ModeFull, Files: content})}
	before := p.snapshot()
	p.e = p.Editor()
	p.thread = p.e.Thread()
	turn := p.turn(calls...)
	usage := p.usage()
	expect(t, "files, and changes to files and folders", []int{usage.Files, usage.Changes}, []int{21, 20 + 11})
	p.e.Rewind(p.since(turn))
	p.expectTree(before)
}
