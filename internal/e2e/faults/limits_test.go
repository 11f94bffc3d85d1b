package faults

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const mib = 1 << 20

// capped starts an owner that the system ends at 1 GiB of memory or 20 s of CPU time, and checks at the end that it
// still serves. Neither cap depends on the machine's load. The race detector needs more of both, so it runs without.
func capped(t *testing.T) (*h.Project, *h.Editor) {
	t.Parallel()
	p := h.New(t, h.Config{Mode: rpc.ModeFull, Settings: "auto_title = false"})
	var config h.EditorConfig
	if !h.Race() {
		config.Under = []string{"sh", "-ec", `ulimit -d 1048576; ulimit -t 20; exec "$0"`}
	}
	e := p.Editor(config)
	t.Cleanup(func() {
		if !t.Failed() {
			p.Model.Reset()
			expectChat(t, e)
		}
	})
	return p, e
}

// send initializes a connection by hand, sends it a request whose padding is the parts, and returns the answer.
func send(p *h.Project, parts ...string) string {
	process := p.Start(p.Command())
	in := bufio.NewReader(process)
	exchange := func(parts ...string) string {
		size := 0
		for _, part := range parts {
			size += len(part)
		}
		for _, part := range slices.Insert(parts, 0, fmt.Sprintf("Content-Length: %d\r\n\r\n", size)) {
			_, err := process.Stdin.WriteString(part)
			must(p.T, err)
		}
		_, err := fmt.Fscanf(in, "Content-Length: %d\r\n\r\n", &size)
		must(p.T, err)
		answer, err := in.Peek(size)
		must(p.T, err)
		_, _ = in.Discard(size)
		return string(answer)
	}
	exchange(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}`)
	return exchange(slices.Concat([]string{`{"jsonrpc":"2.0","id":2,"method":"thread/list","params":{"padding":`}, parts, []string{`}}`})...)
}

func TestLimitOfAFrame(t *testing.T) {
	p, _ := capped(t)
	text := func(mibs int) []string {
		return slices.Concat([]string{`"`}, slices.Repeat([]string{strings.Repeat("x", mib)}, mibs), []string{`"`})
	}
	h.Contains(t, send(p, text(63)...), `"threads"`)
	h.Contains(t, send(p, text(256)...), "too_large", "64 MiB")
}

func TestLimitOfNesting(t *testing.T) {
	p, _ := capped(t)
	h.Contains(t, send(p, strings.Repeat("[", 9990), strings.Repeat("]", 9990)), `"threads"`)
	h.Contains(t, send(p, strings.Repeat("[", 10*mib), strings.Repeat("]", 10*mib)), "-32700")
}

func TestLimitsOfAMessage(t *testing.T) {
	_, e := capped(t)
	id := e.Thread()
	parts := func(n int) rpc.InputParams {
		return rpc.InputParams{ThreadID: id, Input: slices.Repeat(rpc.Text("x"), n)}
	}
	h.Contains(t, h.Refused(e, rpc.TurnStart, parts(100_000), rpc.CodeTooLarge), "100 parts")
	h.Contains(t, h.Refused(e, rpc.TurnStart, input(id, strings.Repeat("x", 48*mib)), rpc.CodeTooLarge), "16 MiB")
	e.Completed(h.Call(e, rpc.TurnStart, parts(100)).TurnID)
	e.Ended(e.Start(id, strings.Repeat("x", 16*mib)))
	if got := len(e.Texts(id, rpc.KindUser)); got == 0 {
		t.Error("the message cannot be read back")
	}
}

func TestLimitOfAFile(t *testing.T) {
	p, e := capped(t)
	text := "first\n" + strings.Repeat(strings.Repeat("x", 1023)+"\n", 64<<10-1)
	p.Write("large", text)
	p.Write("huge", "first\n")
	must(t, os.Truncate(p.Path("huge"), 50<<30))
	h.Contains(t, call(t, e, h.Read("huge"), rpc.CallFailed), "64 MiB")
	h.Contains(t, call(t, e, h.Edit("huge", "first", "1st"), rpc.CallFailed), "64 MiB")
	id := e.Thread()
	turn := e.Run(id, "go", h.Edit("large", "first", "1st"))
	p.Expect("large", "1st"+text[5:])
	e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn})
	p.Expect("large", text)
}

func TestLimitOfOutput(t *testing.T) {
	_, e := capped(t)
	id := e.Thread()
	for _, size := range []int{8*mib - 1024, 512 * mib} {
		result := e.Calls(id, h.Shell(fmt.Sprintf("head -c %d /dev/zero | tr '\\0' x", size)))[0]
		kept := h.Call(e, rpc.ArtifactRead, rpc.ArtifactReadParams{ThreadID: id, ArtifactID: result.Result.ArtifactID}).Size
		if len(result.Text) > 33<<10 || kept > 8*mib || kept < 7*mib || size < 8*mib && kept < size {
			t.Errorf("of %d bytes the model got %d, and %d are kept", size, len(result.Text), kept)
		}
	}
}

func TestLimitOfTheQueue(t *testing.T) {
	p, e := capped(t)
	id := e.Thread()
	e.Start(id, "go", fakemodel.Reply{Text: "busy", Hold: "never"})
	p.Request(1)
	for n := range 500 {
		if _, err := h.Try(e, rpc.TurnQueue, input(id, "more")); (err == nil) != (n < 64) || err != nil && !strings.Contains(err.Error(), "64") {
			t.Fatalf("message %d: %v", n+1, err)
		}
	}
}

func TestLimitsOfSubAgents(t *testing.T) {
	p, e := capped(t)
	task := func(prompt, when string) fakemodel.Reply {
		reply := fakemodel.Use("task", h.Args{"prompt": prompt})
		reply.When = when
		return reply
	}
	threads := func() int {
		return len(h.Call(e, rpc.ThreadList, rpc.ThreadListParams{Limit: 1000, RootOnly: new(false)}).Threads)
	}
	for level := range 50 {
		p.Model.Script(task(fmt.Sprintf("level %d.", level+1), fmt.Sprintf("level %d.", level)))
	}
	if e.Run(e.Thread(), "level 0."); threads() != 3 {
		t.Errorf("%d threads, want a root and two levels", threads())
	}

	p.Model.Script(slices.Repeat([]fakemodel.Reply{{When: "wide", Text: "busy", Hold: "all"}}, 8)...)
	turn := e.Start(e.Thread(), "go", h.Together(slices.Repeat([]fakemodel.Reply{task("wide", "")}, 200)...))
	p.Eventually("the rest are refused", func() bool { return len(e.Results(turn)) == 192 })
	h.Contains(t, e.Results(turn)[0].Text, "8 sub-agents")
	p.Model.Release("all")
	if e.Ended(turn); threads() != 3+1+8 {
		t.Errorf("%d threads, want 12", threads())
	}
}

func TestLimitOfCallsInAReply(t *testing.T) {
	p, e := capped(t)
	todos := func(n int) fakemodel.Reply {
		return h.Together(slices.Repeat([]fakemodel.Reply{fakemodel.Use("todo", h.Args{"todos": []h.Args{}})}, n)...)
	}
	id := e.Thread()
	if got := len(e.Calls(id, todos(512))); got != 512 {
		t.Errorf("%d results", got)
	}
	h.Call(e, rpc.ThreadExport, rpc.ExportParams{ThreadID: id, Format: rpc.ExportArchive, Path: p.Path("thread.zip")})
	h.Call(e, rpc.ThreadImport, rpc.ImportParams{Path: p.Path("thread.zip")})
	if end := e.Ended(e.Start(e.Thread(), "go", todos(20_000))); end.Failure == nil || end.Failure.Code != rpc.FailProvider {
		t.Errorf("the turn ended with %+v", end)
	}
}

func TestLimitsOfArguments(t *testing.T) {
	p, e := capped(t)
	p.Write("a", "x\n")
	for _, c := range []struct {
		says         string
		below, above int
		reply        func(n int) fakemodel.Reply
	}{
		{"120 KiB", 120<<10 - 2, 4 * mib, func(n int) fakemodel.Reply { return h.Shell(": " + strings.Repeat("x", n)) }},
		{"100", 100, 10_000, func(n int) fakemodel.Reply {
			return fakemodel.Use("edit_file", h.Args{"path": "a", "edits": slices.Repeat([]h.Args{{"old_text": "x", "new_text": "x."}}, n)})
		}},
		{"100", 100, 10_000, func(n int) fakemodel.Reply {
			return fakemodel.Use("todo", h.Args{"todos": slices.Repeat([]h.Args{{"text": "step", "status": "pending"}}, n)})
		}},
		{"4096", 4096, mib, func(n int) fakemodel.Reply { return fakemodel.Use("grep", h.Args{"pattern": strings.Repeat("y", n)}) }},
	} {
		call(t, e, c.reply(c.below), rpc.CallCompleted)
		turn := e.Start(e.Thread(), "go", c.reply(c.above))
		e.Ended(turn) // The call may have filled the model's window.
		if result := e.Results(turn)[0]; result.Result.Status != rpc.CallFailed || !strings.Contains(result.Text, c.says) {
			t.Errorf("%s with %d ended as %s: %.200s", result.Result.Name, c.above, result.Result.Status, result.Text)
		}
		p.Model.Reset()
	}
}

func TestLimitsOfFilesThatAreReadUnasked(t *testing.T) {
	p, e := capped(t)
	const settings = ".agent-lsp/config.toml"
	p.Write(settings, "#"+strings.Repeat("x", mib-1))
	p.Write("AGENTS.md", "be brief\n"+strings.Repeat("filler\n", 9000)+"the end\n")
	e.Run(e.Thread(), "go")
	h.Contains(t, p.LastRequest().System, "be brief", "the end")

	must(t, os.Truncate(p.Path("AGENTS.md"), 50<<30))
	if e.Run(e.Thread(), "go"); len(p.LastRequest().System) > 100<<10 {
		t.Errorf("the system prompt has %d bytes", len(p.LastRequest().System))
	}
	must(t, os.Truncate(p.Path(settings), 50<<30))
	h.Contains(t, h.Refused(e, rpc.ThreadCreate, rpc.ThreadCreateParams{}, rpc.CodeConfig), "config.toml", "1 MiB")
	must(t, os.Remove(p.Path(settings)))
}

func TestLimitOfAnArchive(t *testing.T) {
	p, e := capped(t)
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	_, err := z.CreateRaw(&zip.FileHeader{Name: "agent-lsp.json", Method: zip.Deflate, UncompressedSize64: 100 << 30})
	must(t, err)
	must(t, z.Close())
	p.Write("bomb.zip", archive.String())
	h.Contains(t, h.Refused(e, rpc.ThreadImport, rpc.ImportParams{Path: p.Path("bomb.zip")}, rpc.CodeTooLarge), "256 MiB")
}
