package model

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

// chatCalls is a stream with one chunk for each fragment of a call.
func chatCalls(fragments ...string) string {
	for i, f := range fragments {
		fragments[i] = `{"choices":[{"delta":{"tool_calls":[` + f + `]}}]}`
	}
	return sse(append(fragments, "[DONE]")...)
}

var sparseStreams = []struct {
	name   string
	wire   wire
	stream string
	text   string
	calls  []Call
}{
	{"interleaved calls", chatWire{}, chatCalls(`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":1,"id":"b","function":{"name":"g"}}`,
		`{"index":0,"function":{"arguments":"{\"x\":"}}`, `{"index":1,"function":{"arguments":"{}"}}`, `{"index":0,"function":{"arguments":"{}}"}}`),
		"", []Call{{"a", "f", `{"x":{}}`}, {"b", "g", "{}"}}},
	{"name and id on every fragment", chatWire{}, chatCalls(`{"id":"a","function":{"name":"f","arguments":"{\"x\":"}}`,
		`{"id":"a","function":{"name":"f","arguments":"1}"}}`, `{"id":"a","function":{"name":"f","arguments":""}}`), "", []Call{{"a", "f", `{"x":1}`}}},
	{"a new id on every fragment", chatWire{}, chatCalls(`{"id":"a","function":{"name":"f","arguments":"{\"x\":"}}`, `{"id":"b","function":{"arguments":"1}"}}`),
		"", []Call{{"a", "f", `{"x":1}`}}},
	{"one id for two calls", chatWire{}, chatCalls(`{"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}}`, `{"id":"a","function":{"name":"f"}}`,
		`{"function":{"arguments":"{\"x\":2}"}}`), "", []Call{{"a", "f", `{"x":1}`}, {"", "f", `{"x":2}`}}},
	{"arguments as an object, or none", chatWire{}, chatCalls(`{"function":{"name":"f","arguments":{"x":1}}}`, `{"function":{"name":"g","arguments":null}}`),
		"", []Call{{"", "f", `{"x":1}`}, {"", "g", "{}"}}},
	{"CRLF and an unclosed last event", chatWire{}, "data:{\"choices\":[{\"delta\":{\"content\":\"a\"}}],\"error\":null}\r\n\r\n" +
		`data: {"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}]}`, "ab", nil},
	{"only the final response", responsesWire{}, sse(`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"hi"}]},` +
		`{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}]}}`), "hi", []Call{{"a", "f", "{}"}}},
	{"only closed items, with no index", responsesWire{}, sse(`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"b","name":"g","arguments":"{}"}}`, `{"type":"response.completed"}`),
		"", []Call{{"a", "f", "{}"}, {"b", "g", "{}"}}},
	{"only deltas", responsesWire{}, sse(`{"type":"response.output_text.delta","delta":"hi"}`, `{"type":"response.completed","response":{}}`), "hi", nil},
	{"whole blocks at one index", messagesWire{}, sse(`{"type":"content_block_start","content_block":{"type":"text","text":"hi"}}`,
		`{"type":"content_block_start","content_block":{"type":"tool_use","id":"a","name":"f","input":{"x":1}}}`, `{"type":"novel"}`,
		`{"type":"content_block_start","content_block":{"type":"tool_use","id":"b","name":"g","input":{}}}`, `{"type":"message_stop"}`),
		"hi", []Call{{"a", "f", `{"x":1}`}, {"b", "g", "{}"}}},
}

func TestSparseAndIrregularStreamsAssemble(t *testing.T) {
	for _, tc := range sparseStreams {
		t.Run(tc.name, func(t *testing.T) {
			a := &assembly{}
			if f := assemble(strings.NewReader(tc.stream), tc.wire.reader(a), a, func() {}); f != nil {
				t.Fatal(f.message)
			}
			got := a.reply("issuer")
			if diff := cmp.Diff(tc.calls, got.Calls); diff != "" || got.Text != tc.text {
				t.Errorf("text %q, calls:\n%s", got.Text, diff)
			}
		})
	}
}

// FuzzAssembly checks that any stream gives a fault or a reply that matches its
// deltas, and that the reply can be sent back as valid JSON.
func FuzzAssembly(f *testing.F) {
	for _, tc := range sparseStreams {
		f.Add([]byte(tc.stream))
	}
	var clients []*Client
	for _, provider := range append([]string{openRouterName, geminiName}, wires...) {
		server, c := openFake(f, provider)
		server.SkipChecks()
		server.ScriptSide(fakemodel.Reply{Reasoning: "Hmm.", Redacted: true, Deltas: []string{"a", "é"}, Calls: []fakemodel.Call{{Name: "f", Args: `{"x":1}`}}})
		res, err := c.send(f.Context(), http.MethodPost, c.wire.path(), "key", []byte("{}"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(must(io.ReadAll(res.Body)))
		must(0, res.Body.Close())
		clients = append(clients, c)
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, c := range clients {
			var shown strings.Builder
			a := &assembly{onDelta: func(kind rpc.DeltaKind, s string) {
				if kind == rpc.DeltaText {
					shown.WriteString(s)
				}
			}}
			if assemble(bytes.NewReader(stream), c.wire.reader(a), a, func() {}) != nil {
				continue
			}
			r := a.reply(c.issuer)
			if r.Text != shown.String() || !utf8.ValidString(r.Text) {
				t.Fatalf("%s: the reply is %q, but %q was shown", c.name, r.Text, shown.String())
			}
			messages := []*Message{{Role: User}, {Role: Assistant, Text: r.Text, Calls: r.Calls, State: r.State}}
			for _, call := range r.Calls {
				if r.Truncated && !isObject(call.Arguments) {
					t.Fatalf("%s: a cut call was kept: %q", c.name, call.Arguments)
				}
				messages = append(messages, &Message{Role: Result, CallID: call.ID})
			}
			if body := c.wire.body(&exchange{Client: c, Request: Request{Messages: messages}}); !jsontext.Value(body).IsValid() {
				t.Fatalf("%s: the next request is not JSON: %s", c.name, body)
			}
		}
	})
}

func TestRefusalsAreClassified(t *testing.T) {
	for _, tc := range []struct {
		status        int
		body          string
		kind          error
		window, input int
	}{
		{400, `{"error":{"message":"prompt is too long: 210000 tokens \u003e 200000 maximum"}}`, ErrOverflow, 200000, 0},
		{400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", ErrOverflow, 200000, 190000},
		{400, `{"error":{"code":"context_length_exceeded"}}`, ErrOverflow, 0, 0},
		{400, `This model's maximum context length is 8192 tokens. However, you requested 9000 tokens (5000 in the messages, 4000 in the completion).`, ErrOverflow, 8192, 5000},
		{400, `'max_tokens' is too large: 8000. This model's maximum context length is 8192 tokens and your request has 900 input tokens`, ErrOverflow, 8192, 900},
		{400, `[{"error":{"message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`, ErrOverflow, 1048576, 0},
		{500, `{"error":{"message":"the request exceeds the available context size","type":"exceed_context_size_error","n_ctx":4096}}`, ErrOverflow, 4096, 0},
		{400, `the model is loaded with context length of only 4096 tokens`, ErrOverflow, 4096, 0},
		{400, `This model's maximum prompt length is 131072 but the request contains 140000 tokens.`, ErrOverflow, 131072, 0},
		{400, `Input is too long for requested model.`, ErrOverflow, 0, 0},
		{413, ``, ErrOverflow, 0, 0},
		{429, `Rate limit reached: reduce the length of the messages or try again in 20ms`, errPassing, 0, 0},
		{429, `{"error":{"code":"insufficient_quota"}}`, errQuota, 0, 0},
		{429, `{"message":"You exceeded your current quota","quotaId":"RequestsPerMinute","retryDelay":"12s"}`, errPassing, 0, 0},
		{429, `{"message":"You exceeded your current quota","quotaId":"RequestsPerDay","retryDelay":"12s"}`, errQuota, 0, 0},
		{400, `Your credit balance is too low`, errQuota, 0, 0},
		{200, `<html>`, errAddress, 0, 0},
		{200, `{"error":{"code":503,"message":"busy"}}`, errPassing, 0, 0},
		{307, ``, errAddress, 0, 0},
		{400, `unknown field`, errRefused, 0, 0},
	} {
		f := refusal(tc.status, nil, []byte(tc.body))
		if window, input := overflowSizes(f.body); f.kind != tc.kind || window != tc.window || input != tc.input { //nolint:errorlint // Kinds are never wrapped.
			t.Errorf("%d %s: got %q, window %d, input %d", tc.status, tc.body, f.kind, window, input)
		}
	}
}

func TestDefaultModelsArePricedAndNewerOnesTakeAfterTheirFamily(t *testing.T) {
	cfg := config.Default(nil)
	for _, p := range providers {
		for _, name := range []string{p.model, p.small} {
			if e := describe(cfg, p, p.name+"/"+name); name != "" && e.prices.output == 0 {
				t.Errorf("%s/%s has no price", p.name, name)
			}
		}
	}
	if e := describe(cfg, providers[0], "anthropic/claude-sonnet-9"); !e.adaptive || e.window < 1_000_000 || e.prices != (prices{}) {
		t.Errorf("a newer model got %+v", e)
	}
}

func TestOllamaHostTakesOllamasOwnForms(t *testing.T) {
	for host, want := range map[string]string{
		"box": "http://box:11434/v1", ":8080": "http://127.0.0.1:8080/v1", "[::1]": "http://[::1]:11434/v1",
		"box:1/llm": "http://box:1/llm/v1", "https://box/": "https://box/v1", "http://box:1/v1/": "http://box:1/v1",
	} {
		if got := ollamaURL(host); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}
