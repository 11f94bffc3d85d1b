//go:build unix

package terminal

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// A console is a command on a real terminal.
type console struct {
	p      *harness.Project
	cmd    *exec.Cmd
	keys   *os.File
	closed chan struct{}

	mu   sync.Mutex
	text strings.Builder
	seen int
}

func open(p *harness.Project, cmd *exec.Cmd) *console {
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100})
	if err != nil {
		p.T.Fatal(err)
	}
	c := &console{p: p, cmd: cmd, keys: keys, closed: make(chan struct{})}
	go func() {
		_, _ = io.Copy(c, keys)
		_ = cmd.Wait()
		close(c.closed)
	}()
	p.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-c.closed
		_ = keys.Close()
		if p.T.Failed() {
			p.T.Logf("the terminal showed:\n%s", c.text.String())
		}
	})
	return c
}

func (c *console) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.text.Write(data)
}

// await waits for text to appear after the last text that was awaited.
func (c *console) await(text string) {
	c.p.T.Helper()
	c.p.Eventually("the terminal to show "+text, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		at := strings.Index(c.text.String()[c.seen:], text)
		if at >= 0 {
			c.seen += at + len(text)
		}
		return at >= 0
	})
}

func (c *console) answer(prompt, keys string) {
	c.p.T.Helper()
	c.await(prompt)
	if _, err := c.keys.WriteString(keys); err != nil {
		c.p.T.Fatal(err)
	}
}

func (c *console) exit(code int) string {
	c.p.T.Helper()
	select {
	case <-c.closed:
	case <-time.After(harness.Timeout):
		c.p.T.Fatal("the command did not end")
	}
	return exited(c.p, code, harness.Output{Stdout: c.text.String(), Code: c.cmd.ProcessState.ExitCode()})
}

func TestApprovalsAreAnsweredAtThePrompt(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(harness.Edit("poem.txt", "two", "TWO"), harness.Shell("rm poem.txt"), harness.Shell("mkdir -p out"), harness.Shell("mkdir -p out"), fakemodel.Say("Done."))
	c := open(p, p.Command("run", "go"))
	c.await("+TWO")
	c.answer("Allow?", "yes but not that\n")
	c.await("tell the model why")
	p.Expect("poem.txt", poem)
	c.answer("Allow?", "Y\n")
	c.await("rm poem.txt")
	c.answer("Allow?", "n I still need it\n")
	c.answer("Allow?", "a\n")
	harness.Contains(t, c.exit(0), "\x1b[32m", "Done.")
	p.Expect("poem.txt", strings.Replace(poem, "two", "TWO", 1))
	harness.Contains(t, p.LastRequest().Text(), "I still need it")

	rules := cli(p, 0, "rules")
	harness.Contains(t, rules, "workspace", "allow", "mkdir -p out")
	cli(p, 0, "rules", "revoke", firstID(rules))
	harness.Contains(t, cli(p, 0, "rules", "list"), "No rules")
}

func TestQuestionsAndPlansAreAnsweredAtThePrompt(t *testing.T) {
	p := project(t, rpc.ModePlan)
	p.Env = append(p.Env, "NO_COLOR=1")
	question := fakemodel.Use("ask_user", harness.Args{"question": "Which fruit?", "choices": []string{"apple", "pear"}})
	p.Model.Script(question, question, fakemodel.Use("exit_plan", harness.Args{"plan": "1. Write it\n2. Rest"}), harness.Write("new.txt", "x"), fakemodel.Say("Done."))
	c := open(p, p.Command("run", "go"))
	c.await("2. pear")
	c.answer("Answer", "2\n")
	c.answer("Answer", "a ripe quince\n")
	c.await("2. Rest")
	c.answer("Follow this plan?", "a\n")
	harness.Lacks(t, c.exit(0), "\x1b[m")
	p.Expect("new.txt", "x")
	messages := p.Request(2).Messages
	harness.Contains(t, messages[len(messages)-1].Text, "pear")
	harness.Contains(t, p.Request(3).Text(), "a ripe quince")
}

func TestThePromptClosesWhenAnotherClientDecides(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	e := p.Editor()
	p.Model.Script(harness.Write("a.txt", "a"), harness.Write("b.txt", "b"), fakemodel.Say("Done."))
	c := open(p, p.Command("run", "go"))
	c.await("Allow?")
	e.Approve(e.Approval())
	c.await("Another client approved")
	c.answer("Allow?", "\x04")
	c.exit(0)
	p.Expect("a.txt", "a")
	p.Expect("b.txt", harness.Absent)
}

func TestWhatIsTypedBeforeAPromptDoesNotAnswerIt(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	remove := harness.Shell("rm poem.txt")
	remove.Text, remove.Hold = "Thinking", "typed"
	p.Model.Script(remove, fakemodel.Say("Done."))
	c := open(p, p.Command("run", "go"))
	c.answer("Thinking", "yes\nyes\n")
	c.await("yes\r\nyes\r\n")
	p.Model.Release("typed")
	c.answer("Allow?", "n\n")
	c.exit(0)
	p.Expect("poem.txt", poem)
}

func TestAPipedPromptStillAsksOnTheTerminal(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(harness.Write("a.txt", "a"), fakemodel.Say("Done."))
	c := open(p, p.Program("sh", "-c", `echo go | "$0" run`, harness.Binary(t)))
	c.answer("Allow?", "y\n")
	c.exit(0)
	p.Expect("a.txt", "a")
}

func TestATurnThatWaitsIsTakenUpAfterACrash(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(harness.Write("a.txt", "a"), fakemodel.Say("Done."))
	c := open(p, p.Command("run", "go"))
	c.await("Allow?")
	p.Kill()
	harness.Contains(t, c.exit(1), "server stopped", "run --thread")
	harness.Contains(t, cli(p, 1, "run", "--continue", "other"), "still active")

	c = open(p, p.Command("run", "--continue"))
	c.answer("Allow?", "y\n")
	harness.Contains(t, c.exit(0), "Done.")
	p.Expect("a.txt", "a")
}

func TestCtrlCCancelsTheTurnAndItsCommand(t *testing.T) {
	p := project(t, rpc.ModeFull)
	p.Model.Script(harness.Shell("echo $$ > pid; echo st''arted; exec sleep 600"))
	c := open(p, p.Command("run", "go"))
	c.answer("started", "\x03")
	harness.Contains(t, c.exit(130), "Cancelled")
	pid, err := strconv.Atoi(strings.TrimSpace(p.Read("pid")))
	if err != nil || harness.Alive(pid) {
		t.Errorf("the command, process %d, is still there (%v)", pid, err)
	}
}

func TestAHangupUnderNohupLeavesTheTurnRunning(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(fakemodel.Reply{Text: "Done.", Hold: "end"})
	cmd := p.Program("nohup", harness.Binary(t), "run", "go")
	process := p.Start(cmd)
	p.Request(1)
	_ = cmd.Process.Signal(syscall.SIGHUP)
	harness.Contains(t, cli(p, 0, "threads"), "running")
	p.Model.Release("end")
	exited(p, 0, process.Exited())
}

func TestCtrlCAtAPromptRunsNothing(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(harness.Write("a.txt", "a"))
	c := open(p, p.Command("run", "go"))
	c.answer("Allow?", "\x03")
	c.exit(130)
	p.Expect("a.txt", harness.Absent)
	harness.Lacks(t, cli(p, 0, "threads"), "waiting")
}

func TestAWaitShowsProgressAndWordsStream(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(fakemodel.Reply{Hold: "silent", Calls: harness.Read("poem.txt").Calls}, fakemodel.Reply{Text: "So far", Hold: "end"})
	c := open(p, p.Command("run", "go"))
	c.await("Waiting for the model…")
	p.Model.Release("silent")
	c.await("So far")
	p.Model.Release("end")
	if text := c.exit(0); strings.Count(text, "So far") != 1 {
		t.Error("the words were not shown once")
	}
}

func TestTheBareCommandShowsHelpToAPerson(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	harness.Contains(t, open(p, p.Command()).exit(0), "agent-lsp demo")
}
