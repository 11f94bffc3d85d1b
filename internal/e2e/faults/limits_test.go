package faults

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const mib = 1 << 20

// caps runs a program that the system ends at 1 GiB of memory or 20 s of CPU time. Neither depends on the machine's load.
var caps = []string{"sh", "-ec", `ulimit -d 1048576; ulimit -t 20; exec "$0" "$@"`}

func cappedCommand(p *h.Project, args ...string) *exec.Cmd {
	return p.Program(caps[0], slices.Concat(caps[1:], p.Command(args...).Args)...)
}

// capped starts an owner under the caps, and checks at the end that it still serves.
func capped(t *testing.T) (*h.Project, *h.Editor) {
	t.Parallel()
	p := h.New(t, h.Config{Mode: rpc.ModeFull, Settings: "auto_title = false", NoRace: true})
	e := p.Editor(h.EditorConfig{Under: caps})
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
	process := p.Start(cappedCommand(p))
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

func TestLimitOfWhatAClientLeavesUnread(t *testing.T) {
	p, _ := capped(t)
	// Each answer repeats its request's id.
	body := `{"jsonrpc":"2.0","method":"$/pad","id":"` + strings.Repeat("x", mib) + `"}`
	request := rpc.AppendFrame(nil, []byte(body))
	for mibs, code := range map[int]int{63: 0, 640: 1} {
		process := p.Start(cappedCommand(p))
		_, _ = process.Write(rpc.AppendFrame(nil, []byte(`{"jsonrpc":"2.0","id":1,"method":"initialize"}`)))
		sent := make(chan struct{})
		go func() {
			defer close(sent)
			defer process.Stdin.Close()
			for range mibs {
				_, _ = process.Write(request)
			}
		}()
		if code == 0 {
			<-sent
		} else {
			p.Eventually("the owner has given up on the client", func() bool { return strings.Contains(p.Log(), "disconnected") })
		}
		read, _ := io.Copy(io.Discard, process)
		if out := process.Exited(); out.Code != code || code == 0 && read < int64(mibs)*mib {
			t.Errorf("with %d MiB unread, the client then read %d bytes and ended with %+v", mibs, read, out)
		}
	}
}

func TestLimitOfAnACPMessage(t *testing.T) {
	p, _ := capped(t)
	process := p.Start(cappedCommand(p, "acp"))
	answers, piece := bufio.NewReader(process), strings.Repeat("x", mib-100)
	for _, c := range []struct {
		mibs int
		says string
	}{{1200, "over 10 MiB"}, {10, `"loadSession":true`}} {
		_, _ = process.Stdin.WriteString(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1,"padding":"`)
		for range c.mibs {
			_, _ = process.Stdin.WriteString(piece)
		}
		_, _ = process.Stdin.WriteString("\"}}\n")
		answer, _ := answers.ReadString('\n')
		h.Contains(t, answer, `"id":1`, c.says)
	}
}

func TestLimitOfAPipedPrompt(t *testing.T) {
	p, _ := capped(t)
	pipe := func(source string) h.Output {
		return p.Exec(p.Program("sh", slices.Concat([]string{"-c", source + ` | "$@" run`, "sh"}, cappedCommand(p).Args)...))
	}
	h.Contains(t, pipe("yes").Stderr, "over 16.0 MiB")
	h.Contains(t, pipe("yes "+strings.Repeat("x", 1000)+" | head -c 16777216").Stderr, "window")
}

func TestLimitOfContentInAnAnswer(t *testing.T) {
	p, e := capped(t)
	sizes := map[string]int64{"below": 24 * mib, "above": 64 * mib}
	before := h.Call(e, rpc.CheckpointCreate, rpc.CheckpointCreateParams{}).CheckpointID
	for name, size := range sizes {
		p.Write(name, "")
		must(t, os.Truncate(p.Path(name), size))
	}
	files := h.Call(e, rpc.CheckpointDiff, rpc.DiffParams{From: before}).Files
	h.Contains(t, h.Refused(e, rpc.ContentRead, rpc.ContentParams{Hash: files[0].After}, rpc.CodeTooLarge), "at most 24")
	if got := len(h.Call(e, rpc.ContentRead, rpc.ContentParams{Hash: files[1].After}).Data); got != 32*mib {
		t.Errorf("%d bytes of base64", got)
	}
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
	if end := e.Ended(e.Start(e.Thread(), "go", todos(5000))); end.Failure == nil || end.Failure.Code != rpc.FailProvider {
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
	id := e.Thread()
	grow := func(from, to int) {
		for n := from; n < to; n++ {
			e.Calls(id, h.Shell(fmt.Sprintf("yes '%d %s' | head -c %d", n, strings.Repeat(".", 1000), 8*mib-100_000)))
		}
	}
	export := rpc.ExportParams{ThreadID: id, Format: rpc.ExportArchive, Path: p.Dir("out") + "/thread.zip"}
	grow(0, 32)
	h.Call(e, rpc.ThreadExport, export)
	elsewhere := h.New(t, h.Config{NoRace: true}).Editor(h.EditorConfig{Under: caps})
	h.Call(elsewhere, rpc.ThreadImport, rpc.ImportParams{Path: export.Path})

	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	_, err := z.CreateRaw(&zip.FileHeader{Name: "agent-lsp.json", Method: zip.Deflate, UncompressedSize64: 100 << 30})
	must(t, err)
	must(t, z.Close())
	p.Write("bomb.zip", archive.String())
	h.Contains(t, h.Refused(e, rpc.ThreadImport, rpc.ImportParams{Path: p.Path("bomb.zip")}, rpc.CodeTooLarge), "256 MiB")
}
