package server

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestBadMessagesFailAlone(t *testing.T) {
	t.Parallel()
	w := connect(harness.New(t))
	for _, c := range []struct {
		name, text string
		id         any
		code       int
		says       string
	}{
		{"cut short", frame(`{"jsonrpc":"2.0","id":1,`), nil, -32700, "not JSON"},
		{"empty", frame(""), nil, -32700, "not JSON"},
		{"bad params", request(1, "thread/list", "{oops}"), 1.0, -32700, "not JSON"},
		{"deep", request(1, "thread/list", strings.Repeat("[", 500_000)+strings.Repeat("]", 500_000)), 1.0, -32700, "nests"},
		{"invalid UTF-8", request("a", "thread/create", "{\"title\":\"\xff\"}"), "a", -32700, "UTF-8"},
		{"batch", frame("[]"), nil, -32600, "one object"},
		{"no version", frame(`{"id":1,"method":"thread/list"}`), nil, -32600, "2.0"},
		{"no header", `{"jsonrpc":"2.0","id":1,"method":"thread/list"}` + "\n", nil, -32700, "Content-Length"},
		{"no length", "Content-Type: x\r\n\r\n", nil, -32700, "Content-Length"},
		{"negative length", "Content-Length: -4\r\n\r\n{}", nil, -32700, "Content-Length"},
		{"length too small", "Content-Length: 5\r\n\r\n" + `{"jsonrpc":"2.0"}`, nil, -32700, "Content-Length"},
		{"unknown method", request(1, "thread/nope", "{}"), 1.0, -32601, "thread/nope"},
		{"a notification as a request", request(1, "textDocument/didOpen", "{}"), 1.0, -32601, "didOpen"},
		{"missing field", request(1, "turn/start", `{"input":[]}`), 1.0, -32602, "threadId is required"},
		{"null field", request(1, "thread/read", `{"threadId":null}`), 1.0, -32602, "threadId must be a string"},
		{"missing nested field", request(1, "turn/start", `{"threadId":"t","input":[{"text":"x"}]}`), 1.0, -32602, "input.0.type is required"},
		{"null element", request(1, "turn/start", `{"threadId":"t","input":[null]}`), 1.0, -32602, "input.0 must be an object"},
		{"wrong type", request(1, "turn/start", `{"threadId":"t","input":"hi"}`), 1.0, -32602, "input must be an array"},
		{"huge number", request(1, "thread/list", `{"limit":1e99}`), 1.0, -32602, "limit must be an integer"},
		{"wrong enum", request(1, "thread/create", `{"mode":"yolo"}`), 1.0, -32602, `mode is "yolo" and must be one of plan, ask, auto, full`},
		{"not an object", request(1, "thread/list", `7`), 1.0, -32602, "params must be an object"},
		{"no MCP address", request(1, "mcp/set", `{"servers":{"x":{}}}`), 1.0, -32602, "command or a url"},
	} {
		t.Log(c.name)
		w.send(c.text)
		a := w.answer()
		w.expectError(a, c.code, c.says)
		if a.ID != c.id || c.code == -32602 && a.Error.Data.Code != "invalid_params" {
			t.Errorf("%s: got %+v, want id %v", c.name, a, c.id)
		}
		w.expectServing()
	}
}

func TestOddButHarmlessMessagesAreTaken(t *testing.T) {
	t.Parallel()
	w := connect(harness.New(t))
	w.notify("$/unknown", "{}")
	w.notify("$/cancelRequest", `{"id":{}}`)
	w.notify("textDocument/didChange", `{"textDocument":5}`)
	w.notify("textDocument/didChange", `{"textDocument":{"uri":"file:///never/opened","version":2},"contentChanges":[{"text":""}]}`)
	w.send(frame(`{"jsonrpc":"2.0","id":77,"result":null}`))
	body := `{"jsonrpc":"2.0","id":1,"method":"thread/create","params":{"title":"a\ud83d","mode":"","future":[1]}}`
	w.send(fmt.Sprintf("\r\ncontent-length:%d\nContent-Type: application/vscode-jsonrpc; charset=utf-8\n\n%s", len(body), body))
	harness.Contains(t, fmt.Sprint(w.answer().Result), "title:a\uFFFD")
}

func peakMemoryMiB(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0 // Measured on Linux alone.
	}
	kib, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	if err != nil {
		t.Fatal(err)
	}
	return kib >> 10
}

func TestOversizeFrameIsRefusedWithoutBeingHeld(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{NoRace: true})
	w := connect(p)
	before := peakMemoryMiB(t, p.Owner()) + peakMemoryMiB(t, w.PID())
	w.send(frame(`{"jsonrpc":"2.0","method":"thread/create","params":{"title":"` + strings.Repeat("x", rpc.MaxFrame) + `"},"id":5}`))
	a := w.answer()
	for a.ID == nil && a.Error.Data.Code == "too_large" { // On a loaded machine the sender may have stalled.
		a = w.answer()
	}
	if a.ID != 5.0 || a.Error.Data.Code != "too_large" {
		t.Errorf("got %+v", a)
	}
	w.expectServing()
	if grown := peakMemoryMiB(t, p.Owner()) + peakMemoryMiB(t, w.PID()) - before; grown > 32 {
		t.Errorf("memory grew by %d MiB", grown)
	}

	w.send("Content-Length: 9000000000000\r\n\r\n")
	w.expectError(w.answer(), -32803, "64 MiB")
}

func TestPanicFailsThatCallAlone(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	e := p.Editor(harness.EditorConfig{Failpoint: "handlers.request=panic"})
	harness.Refused(e, rpc.ThreadCreate, rpc.ThreadCreateParams{}, rpc.CodeInternal)
	e.Run(e.Thread(), "hello", fakemodel.Say("hi"))
	harness.Contains(t, p.Log(), `"method":"thread/create"`, "failpoint.Hit")
}

func TestPipelinedRequestsTakeEffectInOrder(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	e, w := p.Editor(), connect(p)
	thread := e.Thread()
	p.Model.Script(fakemodel.Reply{Text: "working", Hold: "end"})
	input := func(text string) string {
		return fmt.Sprintf(`{"threadId":%q,"input":[{"type":"text","text":%q}]}`, thread, text)
	}
	requests, want := []string{request(0, "turn/start", input("first"))}, ""
	for i := range 20 {
		requests, want = append(requests, request(i+1, "turn/queue", input(strconv.Itoa(i)))), want+strconv.Itoa(i)+" "
	}
	w.send(requests...)
	for range requests {
		if a := w.answer(); a.Result == nil {
			t.Fatalf("got %+v", a)
		}
	}
	got := ""
	for _, queued := range e.State(thread).Queued {
		got += queued.Text + " "
	}
	if got != want {
		t.Errorf("queued %q, want %q", got, want)
	}
}

func TestCancelRequestEndsLongWork(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Settings: "auto_title = false"})
	e, w := p.Editor(), connect(p)
	thread := e.Thread()
	for range 3 {
		e.Run(thread, strings.Repeat("question ", 500), fakemodel.Say("answer"))
	}
	p.Model.ScriptSide(fakemodel.Reply{Text: "summary", Hold: "never"})
	w.send(request("long", "thread/compact", fmt.Sprintf(`{"threadId":%q}`, thread)))
	if _, err := p.Model.AwaitSide(p.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if a := w.call("thread/read", fmt.Sprintf(`{"threadId":%q}`, thread)); a.ID != "call" {
		t.Fatalf("got %+v before the read", a)
	}
	w.notify("$/cancelRequest", `{"id":"long"}`)
	w.expectError(w.answer(), -32800)
}

// pad makes the server queue an answer of about this size, by having it echo an id.
func pad(mib int) string { return request(strings.Repeat("x", mib<<20), "$/pad", "{}") }

func TestClientThatStopsReadingLosesDeltasFirstAndCanStillCancel(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	e, slow := p.Editor(), connect(p)
	slow.send(pad(1))
	if _, err := slow.in.Peek(1); err != nil { // That write is under way, so the next one waits whole.
		t.Fatal(err)
	}
	slow.send(pad(9), request(1, "thread/create", "{}"))
	thread := harness.Await(e, rpc.ThreadUpdated, nil).Thread.ID

	turn := e.Start(thread, "hello", fakemodel.Reply{Text: "the answer", Hold: "never"})
	harness.Await(e, rpc.TurnDelta, nil)
	slow.send(request(2, "turn/cancel", fmt.Sprintf(`{"threadId":%q}`, thread)))
	if end := e.Ended(turn); end.Status != rpc.StatusCancelled {
		t.Errorf("the turn ended with %+v", end)
	}
	heard := ""
	for !strings.Contains(heard, "turn/completed") {
		heard += fmt.Sprintf("%.1000s", slow.read())
	}
	harness.Contains(t, heard, "hello", "the answer")
	harness.Lacks(t, heard, "turn/delta")
}
