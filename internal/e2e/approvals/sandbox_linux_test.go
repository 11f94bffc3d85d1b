package approvals

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func confined(t *testing.T, config harness.Config) (*harness.Project, *harness.Editor, rpc.ThreadID) {
	if _, err := exec.LookPath("bwrap"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("bubblewrap is not installed")
	}
	config.Mode = rpc.ModeAuto
	p, e, thread := start(t, config)
	if problem := harness.Call(e, rpc.WorkspaceStatus, rpc.Empty{}).SandboxProblem; problem != "" {
		t.Fatal(problem)
	}
	return p, e, thread
}

// visibleDir makes a folder that, unlike those in /tmp, the sandbox has to take care to protect.
func visibleDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/var/tmp", "lsp")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestConfinedCommandRunsUnaskedAndIsTakenBack(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Git: true, Files: harness.Files{"a.txt": "a", ".gitignore": "node_modules\n", "node_modules/x": ""}})
	turn := e.Run(thread, "go", harness.Shell("rm a.txt && echo b >b.txt && touch node_modules/y && git status --short && echo kept >$TMPDIR/note"), harness.Shell("cat /tmp/note"))
	expectStatus(t, rpc.CallCompleted, e.Results(turn)...)
	harness.Contains(t, e.Results(turn)[1].Text, "kept")
	p.Expect("b.txt", "b\n")
	if plan := harness.Call(e, rpc.RewindPlan, rpc.PlanParams{ThreadID: thread, TurnID: turn}); len(plan.Untracked) > 0 {
		t.Errorf("the plan says that it cannot reach %+v", plan.Untracked)
	}
	e.Rewind(rpc.PlanParams{ThreadID: thread, TurnID: turn})
	p.Expect("a.txt", "a")

	e.Calls(thread, harness.Shell("touch -d '8 days ago' /tmp/old"))
	p.Stop()
	listing := e.Restart().Calls(thread, harness.Shell("ls /tmp"))[0].Text
	harness.Contains(t, listing, "note")
	harness.Lacks(t, listing, "old")
}

func TestConfinedCommandCannotChangeWhatNoRewindRestores(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Git: true, Files: harness.Files{".agent-lsp/config.toml": "permissions.deny = ['edit(*.lock)']", ".mcp.json": "{}", "go.lock": ""}})
	outside := visibleDir(t)
	p.Write(outside+"/file", "kept")
	p.Sh("git init -q nested && truncate -s 100M huge.bin && ln -s " + outside + " link")
	var calls []fakemodel.Reply
	for _, command := range []string{
		"echo >" + outside + "/file", "echo >link/file", "echo >.git/hooks/pre-commit", "mv .git moved", "echo >nested/.git/config",
		"rm go.lock", "echo >huge.bin", "rm huge.bin", "echo >.agent-lsp/config.toml", "echo >.mcp.json", "git commit --allow-empty -m x",
	} {
		calls = append(calls, harness.Shell(command))
	}
	results := e.Calls(thread, calls...)
	expectStatus(t, rpc.CallFailed, results...)
	harness.Contains(t, results[0].Text, "Read-only file system", "unsandboxed")
	p.Expect(outside+"/file", "kept")
	e.Calls(thread, harness.Shell("echo >../beside"))
	p.Expect("../beside", harness.Absent)
}

func TestConfinedCommandSeesNoSecrets(t *testing.T) {
	home := visibleDir(t)
	p, _, _ := confined(t, harness.Config{Files: harness.Files{".env": "hush", "deep/server.pem": "hush", "private/a": "hush", "open": "seen"}})
	for _, file := range []string{".ssh/id_rsa", ".netrc", "extra/a", "data/store"} {
		p.Write(filepath.Join(home, file), "hush")
	}
	p.Write(home+"/notes", "seen")
	p.Write(home+"/.config/agent-lsp/config.toml", "# hush\nsandbox.hide = ['~/extra']\npermissions.deny = ['read(private)']")
	e := p.Editor(harness.EditorConfig{Env: []string{"HOME=" + home, "AGENT_LSP_HOME=" + home + "/data", "DEPLOY_TOKEN=hush"}})
	defer func() { e.Quit(); p.Exec(withEnv(p.Command("stop"), "AGENT_LSP_HOME="+home+"/data")) }()
	text := e.Calls(e.Thread(), harness.Shell("grep -r '' . ~ 2>&1; env; ls -A ~/data | wc -l"))[0].Text
	harness.Contains(t, text, "./open:seen", "notes:seen", "\n0")
	harness.Lacks(t, text, "hush")
	p.Expect(".env", "hush")
}

func withEnv(cmd *exec.Cmd, pair string) *exec.Cmd {
	cmd.Env = append(cmd.Env, pair)
	return cmd
}

func TestConfinedCommandReachesOnlyItsOwnListeners(t *testing.T) {
	p, e, thread := confined(t, harness.Config{})
	site := serve(t, func(http.ResponseWriter, *http.Request) {})
	probes := []fakemodel.Reply{harness.Shell(": <>/dev/tcp/" + strings.Replace(strings.TrimPrefix(site, "http://"), ":", "/", 1))}
	for _, path := range []string{p.Path("inside.sock"), visibleDir(t) + "/outside.sock"} {
		listener, err := net.Listen("unix", path)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		probes = append(probes, harness.Shell(fmt.Sprintf(`perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => shift) or die' %s`, path)))
	}
	datagrams, err := net.ListenPacket("unixgram", p.Path("datagram.sock"))
	if err != nil {
		t.Fatal(err)
	}
	defer datagrams.Close()
	abstract, err := net.Listen("unix", "@"+p.Path("abstract"))
	if err != nil {
		t.Fatal(err)
	}
	defer abstract.Close()
	probes = append(probes,
		harness.Shell(`perl -MSocket -e 'socketpair(A, B, AF_UNIX, SOCK_DGRAM, 0) and send(A, "x", 0, pack_sockaddr_un("datagram.sock")) or die'`),
		harness.Shell(`perl -MIO::Socket::UNIX -e 'socket($s, AF_UNIX, SOCK_STREAM, 0); connect($s, pack("S", AF_UNIX) . "\0" . shift) or die' `+p.Path("abstract")))
	expectStatus(t, rpc.CallCompleted, e.Calls(e.Thread(rpc.ModeFull), probes...)...)
	expectStatus(t, rpc.CallFailed, e.Calls(thread, probes...)...)
	expectStatus(t, rpc.CallCompleted, e.Calls(thread,
		harness.Shell(`perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1");
			IO::Socket::INET->new("127.0.0.1:" . $s->sockport) or die'`),
		harness.Shell(`perl -MSocket -e 'socketpair(A, B, AF_UNIX, SOCK_STREAM, 0) or die'`))...)
}

func TestLeavingTheSandboxAlwaysAsks(t *testing.T) {
	p, e, thread := confined(t, harness.Config{Settings: `permissions.allow = ["shell"]`})
	call := fakemodel.Use("shell", harness.Args{"command": "echo out >../beside", "unsandboxed": true})
	for range 2 {
		a, _ := decide(e, thread, call, rpc.ResolveParams{Decision: rpc.Approve})
		if harness.Contains(t, a.Why, "outside the sandbox"); a.Risk != rpc.RiskHigh || len(a.Rules) > 0 {
			t.Errorf("the approval is %+v", a)
		}
	}
	p.Expect("../beside", "out\n")
}

func TestConfinedJobEndsWithAKilledOwner(t *testing.T) {
	p, e, thread := confined(t, harness.Config{})
	e.Calls(thread, fakemodel.Use("shell", harness.Args{"command": "setsid flock lock sh -c 'touch held; sleep 600' & wait", "background": true}))
	p.Eventually("the lock to be held", func() bool { return p.Read("held") != harness.Absent })
	p.Kill()
	p.Sh("flock lock true")
}

func TestAutoAsksWhereTheSandboxDoesNotWork(t *testing.T) {
	for name, script := range map[string]string{
		"refusing":   "echo no user namespaces >&2; exit 1",
		"pretending": `while [ "$1" != -- ]; do shift; done; shift; exec "$@"`,
	} {
		t.Run(name, func(t *testing.T) {
			p, _, _ := start(t, harness.Config{Mode: rpc.ModeAuto})
			bin := p.Dir("bin")
			p.Write(bin+"/bwrap", "#!/bin/sh\n"+script)
			p.Sh("chmod +x " + bin + "/bwrap")
			e := p.Editor(harness.EditorConfig{Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}})
			harness.Contains(t, harness.Call(e, rpc.WorkspaceStatus, rpc.Empty{}).SandboxProblem, "self-test")
			harness.Contains(t, refuse(e, e.Thread(), harness.Shell("touch marker")).Why, "sandbox cannot be used")
			p.Expect("marker", harness.Absent)
		})
	}
}

func TestAutoAsksWhereTooMuchWouldHaveToBeHidden(t *testing.T) {
	files := harness.Files{}
	for i := range 401 {
		files[fmt.Sprint(i, ".pem")] = ""
	}
	p, e, thread := start(t, harness.Config{Mode: rpc.ModeAuto, Files: files})
	refuse(e, thread, harness.Shell("touch marker"))
	p.Expect("marker", harness.Absent)
	if _, err := exec.LookPath("bwrap"); err == nil {
		p.Sh("rm 3??.pem")
		expectStatus(t, rpc.CallCompleted, e.Calls(thread, harness.Shell("touch marker"))...)
	}
}
