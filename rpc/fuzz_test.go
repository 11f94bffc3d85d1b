package rpc

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type script struct {
	io.Reader
	io.Writer
}

func (script) Close() error { return nil }

// exchange plays input to a server, and returns the bodies that it wrote.
func exchange(t *testing.T, input []byte) (bodies []string) {
	var mux Mux
	TurnStart.HandleInOrder(&mux, func(_ context.Context, p InputParams, _ func()) (TurnResult, error) {
		return TurnResult{TurnID: TurnID(p.ThreadID)}, nil
	})
	var out bytes.Buffer
	conn := NewConn(script{bytes.NewReader(input), &out}, &mux)
	conn.Start()
	if err := conn.Wait(); err != nil {
		t.Fatal(err)
	}
	for in := bufio.NewReader(&out); ; {
		length, err := readHeader(in, func() { t.Fatal("the output has a bad header") })
		if err != nil {
			return bodies
		}
		body, _ := readBody(in, int(length))
		if !jsontext.Value(body).IsValid() {
			t.Fatalf("the server wrote %q", body)
		}
		bodies = append(bodies, string(body))
	}
}

const goodRequest = `{"jsonrpc":"2.0","id":1,"method":"turn/start","params":{"threadId":"last","input":[{"type":"text"}]}}`

func FuzzConnectionOutlivesAnyBody(f *testing.F) {
	for _, seed := range []string{
		goodRequest, "", "[]", "null", `{"jsonrpc":"2.0","id":"` + "\xff" + `","method":"x"}`, `{"jsonrpc":"2.0","id":1,"error":{}}`,
		`{"jsonrpc":"2.0","method":"$/cancelRequest","params":{"id":1e999}}`, `{"jsonrpc":"2.0","id":"\ud800","method":"\udc00"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		bodies := exchange(t, AppendFrame(AppendFrame(nil, body), []byte(goodRequest)))
		if len(bodies) == 0 || len(bodies) > 2 || !strings.Contains(bodies[len(bodies)-1], `"turnId":"last"`) {
			t.Errorf("answers: %q", bodies)
		}
	})
}

func FuzzAnyBytesGetWellFormedAnswers(f *testing.F) {
	for _, seed := range []string{string(AppendFrame(nil, []byte(goodRequest))), "Content-Length: 99999999999\r\n\r\n{", "a\nb:\n\nContent-Length:0\n\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) { exchange(t, input) })
}

func FuzzAcceptedParamsAreComplete(f *testing.F) {
	for _, seed := range []string{`{"threadId":"t","input":[{"type":"file","path":"a"}]}`, `{"input":[{}]}`, `{"threadId":"t","input":[{"type":""}]}`, `[]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		if !jsontext.Value(raw).IsValid() {
			return
		}
		params, err := Decode[InputParams](raw)
		if err != nil && CodeOf(err) != CodeInvalidParams || err == nil && params.Input == nil {
			t.Fatalf("got %+v, %v", params, err)
		}
		for _, part := range params.Input {
			if known := part.Type == PartText || part.Type == PartFile || part.Type == PartSelection || part.Type == PartImage; err == nil && !known {
				t.Errorf("accepted the type %q", part.Type)
			}
		}
	})
}

func FuzzOutlineKeepsTheEnvelope(f *testing.F) {
	f.Add(`{"a":[1,"]\\",{"b":"}"}],"c":{"d":{"e":{"f":"\""}}}}`, strings.Repeat(`\"`, outlineString))
	f.Fuzz(func(t *testing.T, params, text string) {
		quoted, err := json.Marshal(text)
		if err != nil || !jsontext.Value(params).IsValid() || len(params) > outlineSize/2 {
			return
		}
		var o outline
		o.add([]byte(`{"params":` + params + `,"text":` + string(quoted) + `,"id":7}`))
		var envelope struct {
			ID int `json:"id"`
		}
		if err := json.Unmarshal(o.kept, &envelope, lenient()); err != nil || envelope.ID != 7 {
			t.Errorf("kept %q: %v", o.kept, err)
		}
	})
}
