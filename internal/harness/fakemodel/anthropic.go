package fakemodel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type anthropic struct{}

func (a anthropic) parse(r *Request) error {
	var body struct {
		Model     string `json:"model"`
		MaxTokens int    `json:"max_tokens"`
		System    parts  `json:"system"`
		Messages  []struct {
			Role    string `json:"role"`
			Content parts  `json:"content"`
		} `json:"messages"`
		Tools []struct {
			Name   string         `json:"name"`
			Schema jsontext.Value `json:"input_schema"`
		} `json:"tools"`
		Thinking struct {
			Budget int `json:"budget_tokens"`
		} `json:"thinking"`
		Output struct {
			Effort string `json:"effort"`
		} `json:"output_config"`
	}
	err := json.Unmarshal(r.Body, &body)
	r.Model, r.MaxTokens, r.System, r.Effort = body.Model, body.MaxTokens, body.System.text(), body.Output.Effort
	for _, t := range body.Tools {
		err = errors.Join(err, r.addTool(t.Name, t.Schema))
	}
	for _, m := range body.Messages {
		err = errors.Join(err, nilUnless(len(m.Content) == 0, "all messages must have non-empty content"))
		for _, p := range m.Content {
			err = errors.Join(err, a.block(r, m.Role, p))
		}
	}
	return errors.Join(err,
		nilUnless(r.MaxTokens <= body.Thinking.Budget, "max_tokens must be greater than thinking.budget_tokens"),
		nilUnless(body.Thinking.Budget > 0 && body.Thinking.Budget < 1024, "thinking.budget_tokens must be at least 1024"),
		nilUnless(r.Header.Get("Anthropic-Version") == "", "anthropic-version: header is required"),
		nilUnless(bytes.Count(r.Body, []byte(`"cache_control":{`)) > 4, "a maximum of 4 blocks with cache_control may be provided"))
}

func (a anthropic) block(r *Request, role string, p part) error {
	switch p.Type {
	case "thinking":
		return r.addReasoning(r.open(role), p.Thinking, p.Signature)
	case "redacted_thinking":
		return r.addReasoning(r.open(role), "[redacted]", p.Data)
	case "tool_use":
		r.open(role).addCall(p.ID, p.Name, string(p.Input))
		return nilUnless(p.Input.Kind() != '{', "tool_use.input: input should be a valid dictionary")
	case "tool_result":
		m := r.open("result")
		m.CallID = p.ToolUseID
		var err error
		for _, inner := range p.Content {
			err = errors.Join(err, a.content(m, inner))
		}
		return err
	}
	return a.content(r.open(role), p)
}

func (anthropic) content(m *Message, p part) error {
	if p.Type == "image" {
		return m.addImage(p.Source.MediaType, p.Source.Data)
	}
	m.addText(p.Text)
	return nilUnless(p.Type != "text" || strings.TrimSpace(p.Text) == "", "text content blocks must contain non-whitespace text")
}

func (anthropic) overflow(r *Request, window int) string {
	if r.Tokens > window {
		return fmt.Sprintf("prompt is too long: %d tokens > %d maximum", r.Tokens, window)
	}
	return fmt.Sprintf("input length and `max_tokens` exceed context limit: %d + %d > %d, decrease input length or `max_tokens` and try again",
		r.Tokens, r.MaxTokens, window)
}

func (anthropic) failure(status int, message string) any {
	kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error"}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}}
}

// blocks numbers the content blocks of a stream.
type blocks struct {
	*stream
	index int
}

func (b *blocks) start(block object) {
	b.event("content_block_start", object{"index": b.index, "content_block": block})
}

func (b *blocks) delta(kind, field, value string) {
	b.event("content_block_delta", object{"index": b.index, "delta": object{"type": kind, field: value}})
}

func (b *blocks) stop() {
	b.event("content_block_stop", object{"index": b.index})
	b.index++
}

func (a anthropic) stream(s *stream) {
	message, end := object{"id": "msg_" + s.id, "type": "message", "role": "assistant", "model": s.request.Model, "content": []any{}}, object{}
	if u := s.usage(s.request); !s.NoUsage {
		message["usage"] = object{"input_tokens": u.Input, "cache_read_input_tokens": u.CacheRead, "output_tokens": 1}
		end["usage"] = object{"output_tokens": u.Output}
	}
	s.event("message_start", object{"message": message})
	if b := (&blocks{stream: s}); !a.words(b) || !a.calls(b) {
		return
	}
	reason := "end_turn"
	if s.Truncated {
		reason = "max_tokens"
	} else if len(s.Calls) > 0 {
		reason = "tool_use"
	}
	end["delta"] = object{"stop_reason": reason}
	s.event("message_delta", end)
	s.event("message_stop", object{})
}

func (a anthropic) words(b *blocks) bool {
	goesOn := func() bool {
		return b.goesOn("event: ping\ndata: {\"type\":\"ping\"}", func() { b.event("error", a.failure(529, b.Error).(object)) })
	}
	if b.Reasoning != "" {
		b.start(object{"type": "thinking", "thinking": "", "signature": ""})
		b.delta("thinking_delta", "thinking", b.Reasoning)
		if b.thinksOnly() && !goesOn() {
			return false
		}
		b.delta("signature_delta", "signature", b.request.sign(b.Reasoning))
		b.stop()
	}
	if b.Redacted {
		b.start(object{"type": "redacted_thinking", "data": b.request.sign("[redacted]")})
		b.stop()
	}
	if len(b.pieces()) > 0 {
		b.start(object{"type": "text", "text": ""})
		b.deltas(fmt.Sprintf("event: content_block_delta\n"+`data: {"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":`, b.index), "}}")
		b.stop()
	}
	return goesOn()
}

func (anthropic) calls(b *blocks) bool {
	for i, call := range b.Calls {
		args, whole := b.arguments(i)
		b.start(object{"type": "tool_use", "id": fmt.Sprintf("toolu_%s_%d", b.id, i), "name": call.Name, "input": object{}})
		for _, half := range halves(args) {
			b.delta("input_json_delta", "partial_json", half)
		}
		if !whole && b.Cut {
			return false
		}
		b.stop()
	}
	return true
}
