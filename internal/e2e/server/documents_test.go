package server

import (
	"fmt"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestBuffersStayInStepInEachEncoding(t *testing.T) {
	t.Parallel()
	for _, encoding := range []protocol.PositionEncodingKind{"utf-8", "utf-16", "utf-32"} {
		t.Run(string(encoding), func(t *testing.T) {
			t.Parallel()
			p := harness.New(t, harness.Config{Mode: rpc.ModeFull, Files: harness.Files{"a.txt": "é😀 one\r\n世界 two\r\n"}})
			e := p.Editor(harness.EditorConfig{Encoding: encoding})
			e.Type("a.txt", "é😀 one 😀\r\n世界 two\r\n")
			e.Type("a.txt", "é😀 one 😀 typed\r\n世界 two\r\n")
			e.Run(e.Thread(), "edit", harness.Edit("a.txt", "😀 typed", "😀 edited"))
			p.Expect("a.txt", "é😀 one 😀 edited\r\n世界 two\r\n")
		})
	}
}

func (w *wire) open(text string) {
	w.notify("textDocument/didOpen", fmt.Sprintf(`{"textDocument":{"uri":%q,"languageId":"","version":1,"text":"%s"}}`, w.p.URI("a.txt"), text))
}

func (w *wire) insert(column int, text string) {
	at := fmt.Sprintf(`{"line":0,"character":%d}`, column)
	w.notify("textDocument/didChange", fmt.Sprintf(
		`{"textDocument":{"uri":%q,"version":2},"contentChanges":[{"range":{"start":%s,"end":%s},"text":"%s"}]}`, w.p.URI("a.txt"), at, at, text))
}

// modelSees starts a turn on the heels of what was sent, and returns what the model is told of a.txt.
func (w *wire) modelSees(thread rpc.ThreadID) string {
	w.p.Model.Script(harness.Read("a.txt"), fakemodel.Say("seen"))
	w.send(request("turn", "turn/start", fmt.Sprintf(`{"threadId":%q,"input":[{"type":"text","text":"read"}]}`, thread)))
	return w.p.Request(2).Last().Text
}

func TestBrokenUnicodeKeepsABufferInStep(t *testing.T) {
	t.Parallel()
	for encoding, text := range map[string]string{"utf-8": "a\xff\xfe\\t", "utf-16": `a\ud83d\u00e9\t`} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t, harness.Config{Files: harness.Files{"a.txt": "on disk\n"}})
			thread := p.Editor().Thread()
			w := startWire(p, p.Command())
			w.initialize(`"general":{"positionEncodings":["` + encoding + `"]}`)
			w.open(text + `left right\n`)
			w.insert(9, "middle ")
			harness.Contains(t, w.modelSees(thread), "\tleft middle right")
		})
	}
}

func TestLostChangeClosesItsDocument(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*wire){
		"too large": func(w *wire) { w.insert(0, strings.Repeat("x", rpc.MaxFrame)) },
		"malformed": func(w *wire) { w.insert(-1, "x") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t, harness.Config{NoRace: name == "too large", Files: harness.Files{"a.txt": "on disk\n"}})
			thread := p.Editor().Thread()
			w := connect(p)
			w.open(`typed\n`)
			lose(w)
			w.insert(2, "later")
			harness.Contains(t, w.modelSees(thread), "on disk")
		})
	}
}

func TestBuffersEndWithTheirClient(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: harness.Files{"a.txt": "on disk\n"}})
	e, other := p.Editor(), p.Editor()
	other.Type("a.txt", "typed\n")
	thread := e.Thread()
	harness.Contains(t, e.Results(e.Run(thread, "read", harness.Read("a.txt")))[0].Text, "typed")
	other.Quit()
	harness.Contains(t, e.Results(e.Run(thread, "again", harness.Read("a.txt")))[0].Text, "on disk")
}
