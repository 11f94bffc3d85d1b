package server

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestTwentyClientsAtOnceShareOneOwner(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	var clients []*wire
	for range 20 {
		clients = append(clients, startWire(p, p.Command()))
	}
	for _, w := range clients {
		w.send(request(1, "initialize", "{}"), request(2, "thread/create", "{}"))
	}
	for _, w := range clients {
		if opened, created := w.answer(), w.answer(); opened.Result == nil || created.Result == nil {
			t.Fatal("a client was refused")
		}
	}
	if threads := harness.Call(p.Editor(), rpc.ThreadList, rpc.ThreadListParams{}).Threads; len(threads) != 20 {
		t.Errorf("%d threads", len(threads))
	}
	if owners := strings.Count(p.Log(), `"started"`); owners != 1 {
		t.Errorf("%d owners started", owners)
	}
}

func TestTwoEditorsShareAThreadAndOneOutlivesTheOther(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	one, two, plain := p.Editor(), p.Editor(), p.Editor(harness.EditorConfig{Plain: true})
	thread := one.Thread()
	write := harness.Write("a.txt", "made\n")
	write.Text, write.Hold = "writing", "gate"
	turn := one.Start(thread, "first", write, fakemodel.Say("done"), fakemodel.Say("done again"))
	harness.Await(two, rpc.TurnDelta, nil)

	second := rpc.InputParams{ThreadID: thread, Input: rpc.Text("second")}
	harness.Refused(two, rpc.TurnStart, second, rpc.CodeTurnActive)
	harness.Call(two, rpc.TurnQueue, second)
	one.Kill()
	p.Model.Release("gate")
	two.Approve(two.Approval())
	two.Completed(turn)
	harness.Await(two, rpc.TurnCompleted, func(c rpc.CompletedParams) bool { return c.TurnID != turn })

	p.Expect("a.txt", "made\n")
	want := []string{"first", "writing", "done", "second", "done again"}
	if diff := cmp.Diff(want, one.Restart().Texts(thread, rpc.KindUser, rpc.KindAssistant)); diff != "" {
		t.Error(diff)
	}
	var heard []rpc.Entry
	for _, n := range harness.All(two, rpc.ThreadEntry) {
		heard = append(heard, n.Entry)
	}
	if diff := cmp.Diff(two.Entries(thread), heard); diff != "" {
		t.Errorf("what the second editor heard is not the history: %s", diff)
	}
	plain.Sync()
	for _, method := range plain.Methods() {
		if !strings.Contains(strings.ToLower(method), "progress") {
			t.Errorf("a plain LSP client was sent %s", method)
		}
	}
}

func TestTurnSurvivesAWindowReload(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	e := p.Editor()
	turn := e.Start(e.Thread(), "hello", fakemodel.Reply{Text: "hi", Hold: "gate"})
	p.Request(1)
	e.Quit()
	e = e.Restart()
	p.Model.Release("gate")
	e.Completed(turn)
}

func TestTurnRunsWithItsClientsEnvironment(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Mode: rpc.ModeFull})
	p.Editor(harness.EditorConfig{Env: []string{"WHO=first", "ONLY_FIRST=leak"}})
	e := p.Editor(harness.EditorConfig{Env: []string{"WHO=second\xff", "ANTHROPIC_API_KEY=second-key"}})
	e.Run(e.Thread(), "who", harness.Shell(`printf %s "$WHO$ONLY_FIRST" > who`))
	p.Expect("who", "second\xff")
	harness.Contains(t, fmt.Sprint(p.LastRequest().Header), "second-key")

	keyless := p.Editor(harness.EditorConfig{Env: []string{"ANTHROPIC_API_KEY="}})
	keyless.Ended(keyless.Start(keyless.Thread(), "hello"))
	harness.Lacks(t, fmt.Sprint(p.Model.Requests()), "dummy-")
	if sent := len(p.Model.Requests()); sent != 2 {
		t.Errorf("%d requests, want none from the client without a key", sent)
	}
}

// startChildren runs a command that has a child, in the background, and returns both ids.
func startChildren(p *harness.Project, e *harness.Editor) (pids []int) {
	e.Run(e.Thread(rpc.ModeFull), "serve",
		fakemodel.Use("shell", harness.Args{"command": `sleep 600 & echo $$ $! > pids.tmp; mv pids.tmp pids; wait`, "background": true}))
	p.Eventually("the command has started", func() bool { return p.Read("pids") != harness.Absent })
	for _, field := range strings.Fields(p.Read("pids")) {
		pid, _ := strconv.Atoi(field)
		if pids = append(pids, pid); !harness.Alive(pid) {
			p.T.Fatalf("process %d does not run", pid)
		}
	}
	return pids
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*harness.Project, *harness.Editor){
		"idle": func(_ *harness.Project, e *harness.Editor) { e.Quit() },
		"stop": func(p *harness.Project, e *harness.Editor) {
			if out := p.CLI("stop"); out.Code != 0 || !strings.Contains(p.Log(), "asked to stop") {
				p.T.Errorf("stop: %+v", out)
			}
			harness.Contains(p.T, e.Exited().Stderr, "was stopped")
		},
		"kill": func(p *harness.Project, e *harness.Editor) {
			p.Kill()
			if out := e.Exited(); out.Code == 0 || !strings.Contains(out.Stderr, "start the client again") {
				p.T.Errorf("the relay ended with %+v", out)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t, harness.Config{Env: []string{"AGENT_LSP_IDLE=50ms"}})
			e := p.Editor()
			pids := append(startChildren(p, e), p.Owner(), e.PID())
			end(p, e)
			for _, pid := range pids {
				p.AwaitGone(pid)
			}
		})
	}
}

func TestIdleOwnerParksATurnAtItsNextStep(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Mode: rpc.ModeFull, Env: []string{"AGENT_LSP_IDLE=50ms"}})
	e := p.Editor()
	thread, owner := e.Thread(), p.Owner()
	e.Start(thread, "work", harness.Shell(`touch started; until [ -e go ]; do sleep 0.02; done; echo once >> ran`), fakemodel.Say("done"))
	p.Eventually("the command runs", func() bool { return p.Read("started") != harness.Absent })
	e.Quit()
	p.Eventually("the owner is closing", func() bool { return strings.Contains(p.Log(), `"idle"`) })
	p.Write("go", "")

	e = e.Restart()
	p.AwaitGone(owner)
	if status := e.State(thread).Status; status != rpc.ThreadInterrupted {
		t.Fatalf("the thread is %s", status)
	}
	e.Completed(harness.Call(e, rpc.TurnResume, rpc.ThreadParams{ThreadID: thread}).TurnID)
	p.Expect("ran", "once\n")
}

func TestClientWithoutTheSecretIsRefused(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	e := p.Editor()
	socket := filepath.Join(p.Dir("s"), "w")
	if err := os.Symlink(p.WorkspaceDir(), socket); err != nil {
		t.Fatal(err)
	}
	for hello, want := range map[string]string{
		`{"secret":"wrong"}` + "\n": "lacks the workspace's secret", `{"stop":true}` + "\n": "lacks the workspace's secret", "": "",
	} {
		conn, err := net.Dial("unix", filepath.Join(socket, "socket"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(conn, hello, request(1, "initialize", "{}"))
		reply, _ := io.ReadAll(bufio.NewReader(conn))
		harness.Contains(t, string(reply), want)
		harness.Lacks(t, string(reply), "jsonrpc")
		conn.Close()
	}
	e.Thread()
}

func TestDataIsPrivateAndHoldsNoKeys(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Mode: rpc.ModeFull, Files: harness.Files{"a.txt": "file-marker\n"}, Env: []string{"MINE=env-marker"}})
	e := p.Editor()
	thread := e.Thread()
	e.Type("a.txt", "file-marker typed-marker\n")
	e.Run(thread, "prompt-marker", harness.Read("a.txt"), harness.Edit("a.txt", "absent-marker", "x"), harness.Shell("echo command-marker"))
	e.Ended(e.Start(thread, "prompt-marker", fakemodel.Reply{Status: 400, Error: "provider-marker"}))
	harness.Refused(e, rpc.ThreadCreate, rpc.ThreadCreateParams{Mode: "mode-marker"}, rpc.CodeInvalidParams)
	p.Stop()

	harness.Lacks(t, p.Log(), "marker", "dummy-")
	for _, dir := range []string{p.DataDir, p.WorkspaceDir()} {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s: %v, %v", dir, info.Mode(), err)
		}
	}
	_ = filepath.WalkDir(p.DataDir, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() && (strings.Contains(p.Read(path), "dummy-") || strings.Contains(p.Read(path), "env-marker")) {
			t.Errorf("%s holds the client's environment", path)
		}
		return nil
	})
	if files := p.Files(); len(files) != 1 {
		t.Errorf("the project holds %v", files)
	}
}

func TestLogIsCapped(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Editor()
	p.Stop()
	log := filepath.Join(p.WorkspaceDir(), "log")
	p.Write(log, strings.Repeat("old line\n", 600_000))
	p.Editor()
	p.Eventually("the log has started anew", func() bool { return strings.Contains(p.Read(log), "started") })
	if now, old := len(p.Read(log)), len(p.Read(log+".1")); now > 10_000 || old != 4<<20 {
		t.Errorf("the log has %d bytes, and the one before it %d", now, old)
	}
}

func TestDeepDataFolder(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.DataDir = p.Dir(strings.Repeat("deep/", 40))
	p.Env = append(p.Env, "AGENT_LSP_HOME="+p.DataDir)
	one, two := p.Editor(), p.Editor()
	if thread := one.Thread(); harness.Await(two, rpc.ThreadUpdated, nil).Thread.ID != thread {
		t.Error("the editors see different threads")
	}
	if left, _ := filepath.Glob(filepath.Join(p.Dir("tmp"), "agent-lsp-*", "w")); left != nil {
		t.Errorf("links were left: %v", left)
	}
}

func TestStartUpFailuresAnswerInitialize(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Damaged: true})
	refused := func(code rpc.ErrorCode, says string, env ...string) {
		t.Helper()
		if _, err := p.TryEditor(harness.EditorConfig{Env: env}); rpc.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v [%s], want %s with %q", err, rpc.CodeOf(err), code, says)
		}
	}
	file := filepath.Join(p.Dir("other"), "file")
	p.Write(file, "")
	refused(rpc.CodeStorage, "AGENT_LSP_HOME", "AGENT_LSP_HOME="+file)
	refused(rpc.CodeConfig, "inside the project", "AGENT_LSP_HOME="+p.Path("data"))
	refused(rpc.CodeConfig, "set HOME", "AGENT_LSP_HOME=", "HOME=")
	refused(rpc.CodeConfig, "AGENT_LSP_IDLE", "AGENT_LSP_IDLE=soon")

	p.Editor().Thread()
	p.Stop()
	p.Write(filepath.Join(p.WorkspaceDir(), "store", "FORMAT"), "99\n")
	refused(rpc.CodeSchemaMismatch, "upgrade agent-lsp")
	if entries, _ := os.ReadDir(p.Root); len(entries) > 0 {
		t.Errorf("the project holds %v", entries)
	}
}

func TestOwnerReportsAFailedCommitAndExits(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	w := startWire(p, p.Program("sh", "-c", `ulimit -f 1024; exec "$0"`, harness.Binary(t)))
	w.initialize("")
	thread, owner := p.Editor().Thread(), p.Owner()
	var noise strings.Builder
	for noise.Len() < 3<<20 {
		noise.WriteString(rand.Text())
	}
	a := w.call("turn/start", fmt.Sprintf(`{"threadId":%q,"input":[{"type":"text","text":%q}]}`, thread, &noise))
	if a.Error.Data.Code != "storage" {
		t.Errorf("got %+v", a)
	}
	harness.Contains(t, w.Exited().Stderr, "disk space")
	p.AwaitGone(owner)
	p.Editor().Run(thread, "hello", fakemodel.Say("hi"))
}

// install copies the binary to path. A suffix makes it another build.
func install(p *harness.Project, path, suffix string) string {
	p.Sh(fmt.Sprintf("cp %q %[2]q.new; printf %[3]q >> %[2]q.new; mv %[2]q.new %[2]q", harness.Binary(p.T), path, suffix))
	return path
}

func TestAnotherBuildTakesOverFromAnIdleOwnerAlone(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	path := filepath.Join(p.Dir("bin"), "agent-lsp")
	first := startWire(p, p.Program(install(p, path, "")))
	first.initialize("")
	e, owner := p.Editor(), p.Owner() // A copy of a build is that build.
	other := install(p, path+"-other", "x")
	refusal := func(program string) string { return startWire(p, p.Program(program)).initialize("").Error.Data.Code }

	if got := refusal(other); got != "build_mismatch" {
		t.Errorf("with the old build's editors open: %q", got)
	}
	turn := e.Start(e.Thread(), "hello", fakemodel.Reply{Text: "hi", Hold: "gate"})
	if err := os.Rename(other, path); err != nil { // An upgrade in place.
		t.Fatal(err)
	}
	if got := refusal(path); got != "build_mismatch" {
		t.Errorf("with a turn at work: %q", got)
	}
	p.Model.Release("gate")
	e.Completed(turn)
	p.Eventually("the new build is let in", func() bool { return refusal(path) == "" })
	p.AwaitGone(owner)
	if out := first.Exited(); out.Code == 0 {
		t.Errorf("the old build's relay ended with %+v", out)
	}
	p.Stop()
}

func TestMovedProjectIsRelinked(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Mode: rpc.ModeFull, Files: harness.Files{"a.txt": "old\n"}})
	e := p.Editor()
	thread := e.Thread()
	turn := e.Run(thread, "edit", harness.Edit("a.txt", "old", "new"))
	oldRoot := p.Root
	p.Root += "-moved"
	if err := os.Rename(oldRoot, p.Root); err != nil {
		t.Fatal(err)
	}

	e = p.Editor()
	own := e.Thread()
	harness.Contains(t, p.CLI("relink", oldRoot).Stderr, "threads of its own")
	e = e.Restart()
	harness.Call(e, rpc.ThreadDelete, rpc.ThreadParams{ThreadID: own})
	harness.Contains(t, p.CLI("relink", oldRoot+"-typo").Stderr, "no store")
	if out := p.CLI("relink", oldRoot); out.Code != 0 {
		t.Fatalf("relink: %+v", out)
	}
	p.Editor().Rewind(rpc.PlanParams{ThreadID: thread, TurnID: turn})
	p.Expect("a.txt", "old\n")
}
