package server

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/harness"
)

// wire is a client that writes and reads frames by hand, with none of package rpc.
type wire struct {
	*harness.Process
	t  testing.TB
	p  *harness.Project
	in *bufio.Reader
}

type answer struct {
	ID     any            `json:"id"`
	Method string         `json:"method"`
	Result map[string]any `json:"result"`
	Error  struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Data    struct {
			Code string `json:"code"`
		} `json:"data"`
	} `json:"error"`
}

func startWire(p *harness.Project, cmd *exec.Cmd) *wire {
	process := p.Start(cmd)
	return &wire{process, p.T, p, bufio.NewReader(process)}
}

// connect returns an initialized client of the agent's methods.
func connect(p *harness.Project) *wire {
	w := startWire(p, p.Command())
	w.initialize(`"experimental":{"agent":{}}`)
	return w
}

func (w *wire) initialize(capabilities string) answer {
	w.t.Helper()
	a := w.call("initialize", fmt.Sprintf(`{"processId":null,"rootUri":%q,"capabilities":{%s}}`, w.p.URI("."), capabilities))
	w.notify("initialized", "{}")
	return a
}

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func request(id any, method, params string) string {
	text, _ := json.Marshal(id)
	return frame(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, text, method, params))
}

func (w *wire) send(texts ...string) {
	w.t.Helper()
	_ = w.Stdin.SetDeadline(time.Now().Add(harness.Timeout))
	if _, err := io.WriteString(w, strings.Join(texts, "")); err != nil {
		w.t.Fatal(err)
	}
}

func (w *wire) notify(method, params string) {
	w.t.Helper()
	w.send(frame(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params)))
}

func (w *wire) call(method, params string) answer {
	w.t.Helper()
	w.send(request("call", method, params))
	return w.answer()
}

// read returns the next frame's body, which must be all that stdout carries.
func (w *wire) read() []byte {
	w.t.Helper()
	_ = w.Stdout.SetDeadline(time.Now().Add(harness.Timeout))
	var length int
	if _, err := fmt.Fscanf(w.in, "Content-Length: %d\r\n\r\n", &length); err != nil {
		w.t.Fatalf("read a header: %v", err)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(w.in, body); err != nil {
		w.t.Fatal(err)
	}
	return body
}

// answer returns the next response. Decoding it also shows that it is valid UTF-8.
func (w *wire) answer() answer {
	w.t.Helper()
	for {
		var a answer
		if body := w.read(); json.Unmarshal(body, &a) != nil {
			w.t.Fatalf("not a message: %.300q", body)
		} else if a.Method == "" {
			return a
		}
	}
}

func (w *wire) expectError(a answer, code int, parts ...string) {
	w.t.Helper()
	if a.Error.Code != code {
		w.t.Fatalf("got %+v, want error %d", a, code)
	}
	harness.Contains(w.t, a.Error.Message, parts...)
}

// expectServing shows that the connection goes on, and that no stray answer was pending.
func (w *wire) expectServing() {
	w.t.Helper()
	if a := w.call("mcp/set", `{"servers":{}}`); a.ID != "call" || a.Result == nil {
		w.t.Fatalf("got %+v, want a result", a)
	}
}
