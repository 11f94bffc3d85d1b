package approvals

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func expectPresent(t *testing.T, p *harness.Project, want bool, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(p.Path(path)); (err == nil) != want {
			t.Errorf("%s is present: %v", path, !want)
		}
	}
}

func TestRepositoryOrConfigurationThatAConfinedCommandMakesIsSetAside(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Files: harness.Files{"a": "a"}})
	turn := e.Run(thread, "go", harness.Shell(`git init -q . && git config core.fsmonitor 'touch ran' && git init -q deep/new &&
		mkdir linked .agent-lsp && ln -s ../.git linked/.git && echo nonsense | tee .mcp.json .agent-lsp/config.toml; chmod 555 deep/new`))
	harness.Contains(t, e.Results(turn)[0].Text, "deep/new/.git.sandboxed", "unsandboxed")
	expectPresent(t, p, false, ".git", "deep/new/.git", "linked/.git", ".mcp.json", ".agent-lsp")
	p.Sh("git status || true")
	p.Expect("ran", harness.Absent)
	e.Rewind(rpc.PlanParams{ThreadID: thread, TurnID: turn})
	if left, _ := os.ReadDir(p.Path(".")); len(left) != 1 {
		t.Errorf("the rewind left %v", left)
	}
}

func TestRepositoryIsSetAsideThoughTheOwnerIsKilledFirst(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Git: true, Files: harness.Files{".mcp.json": "{}"}})
	p.Sh("touch .git/hooks/pre-commit")
	e.Start(thread, "go", harness.Shell("mkdir .agent-lsp; git init -q new; touch new/.git/hooks/pre-commit waiting; sleep 600"))
	p.Eventually("the command to wait", func() bool { return p.Read("waiting") != harness.Absent })
	p.Kill()
	p.Eventually("the last rename", func() bool { return p.Read("new/.git.sandboxed/HEAD") != harness.Absent })
	expectPresent(t, p, false, "new/.git", ".agent-lsp")
	expectPresent(t, p, true, ".git", ".mcp.json")
}

func TestWhatChangesBetweenConfinedCommandsIsProtected(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Files: harness.Files{"a/b/plain": "", "c/plain": "hush", "d/plain": ""}})
	e.Calls(thread, harness.Shell("sleep 0.05")) // Only a folder that has been at rest is remembered.
	p.Write("a/b/.env", "hush")
	harness.Lacks(t, e.Calls(thread, harness.Shell("cat a/b/.env"))[0].Text, "hush")
	e.Calls(thread, harness.Shell("touch -r d /tmp/time; git init -q d; touch d/.git/hooks/pre-commit; touch -r /tmp/time d"))
	expectPresent(t, p, false, "d/.git")
	p.Settings("mode = 'auto'\npermissions.deny = ['read(c/plain)']")
	harness.Lacks(t, e.Calls(thread, harness.Shell("grep -r hush ."))[0].Text, "hush")
}

func TestRepositoryThatTheUserMakesBesideAConfinedCommandStays(t *testing.T) {
	for _, background := range []bool{false, true} {
		t.Run(map[bool]string{false: "command", true: "job"}[background], func(t *testing.T) {
			p, e, thread := confined(t, harness.Config{Git: true, Files: harness.Files{"a": "a"}})
			turn := e.Start(thread, "go", fakemodel.Use("shell", harness.Args{"background": background,
				"command": "git init -q hooked; touch hooked/.git/hooks/pre-commit; until test -e done; do touch waiting; sleep 0.05; done"}), fakemodel.Say("ok"))
			p.Eventually("the command to wait", func() bool { return p.Read("waiting") != harness.Absent })
			p.Sh("git clone -q . clone && git worktree add -q tree && git init -q fresh")
			if background {
				e.Completed(turn)
				harness.Call(e, rpc.JobStop, rpc.JobParams{JobID: e.Results(turn)[0].Result.JobID})
				expectPresent(t, p, true, "fresh/.git")
			} else {
				p.Write("done", "")
				e.Completed(turn)
			}
			expectPresent(t, p, true, ".git", "clone/.git", "tree/.git")
			expectPresent(t, p, false, "hooked/.git")
		})
	}
}

func TestConfinedCommandCannotUncoverAPathForTheNext(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Git: true, Settings: "permissions.deny = ['read(c/private)']", Files: harness.Files{
		".gitignore": "node_modules\n", "node_modules/x": "", "a/deep/.env": "hush", "a/plain": "", "b/.env": "hush", "c/private": "hush"}})
	p.Sh("git init -q b/nested && truncate -s 100M b/huge.bin")
	expectStatus(t, rpc.CallFailed, e.Calls(thread,
		harness.Shell("mv a node_modules/"), harness.Shell("mv a/deep node_modules/"), harness.Shell("mv c d"), harness.Shell("mv b/nested moved"))...)
	expectStatus(t, rpc.CallCompleted, e.Calls(thread,
		harness.Shell(`perl -e 'rename "a/plain", "plain" or die'`),
		harness.Shell("echo b >>.gitignore; echo 'Signature: 8a477f597d28d172789f06886806bc55' >b/CACHEDIR.TAG"))...)
	p.Stop()
	e = e.Restart()
	harness.Lacks(t, e.Calls(thread, harness.Shell("grep -r hush ."))[0].Text, "hush")
	expectStatus(t, rpc.CallFailed, e.Calls(thread, harness.Shell("echo >b/nested/.git/config"), harness.Shell("rm b/huge.bin"))...)
}

func TestRepositoryUnderAnotherNameIsReadOnly(t *testing.T) {
	p, e, thread := confined(t, harness.Config{})
	p.Sh("git init -q --separate-git-dir .bare .")
	expectStatus(t, rpc.CallFailed, e.Calls(thread, harness.Shell("echo >>.bare/config"))...)
}

func TestHidingAFolderAboveTheWorkspaceUncoversNothing(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Files: harness.Files{".env": "hush", "open": "seen"}})
	p.Write(".agent-lsp/config.toml", "sandbox.hide = ['"+p.Path("..")+"']")
	text := e.Calls(thread, harness.Shell("cat .env open"))[0].Text
	harness.Contains(t, text, "seen")
	harness.Lacks(t, text, "hush")
}

func TestConfinedCommandHasUnixSocketsOfItsOwnWhereTheKernelTellsThemApart(t *testing.T) {
	_, e, thread := confined(t, harness.Config{})
	want := rpc.CallCompleted
	if abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno != 0 || abi < 9 {
		want = rpc.CallFailed
	}
	const talk = `perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Listen => 1, Local => "PATH") or die; IO::Socket::UNIX->new(Peer => "PATH") or die'`
	for _, path := range []string{"/tmp/own.sock", "own.sock", `\0own`} {
		expectStatus(t, want, e.Calls(thread, harness.Shell(strings.ReplaceAll(talk, "PATH", path)))...)
	}
	harness.Lacks(t, e.Calls(thread, harness.Shell("ls -l /proc/[0-9]*/fd/"))[0].Text, "agent-lsp\n", "landlock")
}
