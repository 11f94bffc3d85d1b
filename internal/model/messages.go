package model

import (
	"strconv"
	"strings"
)

// messagesWire is Anthropic's Messages API.
type messagesWire struct{}

const cacheControl = `"cache_control":{"type":"ephemeral"}`

func (messagesWire) path() string { return "v1/messages" }

// body marks the system prompt for the cache, which threads share, and leaves
// the server to place the second marker at the end. So no marker ever moves.
func (w messagesWire) body(x *exchange) text {
	forms, toolEnd := x.forms(), "}"
	if x.entry.catalogued {
		toolEnd = `,"eager_input_streaming":true}` // Otherwise a long argument looks like a stall.
	}
	t := x.start(forms).tools(x.Tools, "{", "input_schema", toolEnd)
	if !isBlank(x.System) {
		if t = t.next(`"system":[{"type":"text","text":`).quote(x.System); x.CacheKey != "" {
			t = t.next(cacheControl)
		}
		t = t.raw("}]")
	}
	t = t.next(`"messages":[`)
	for i, f := range forms {
		switch {
		case f.owner.Role == Assistant:
			t = t.next(`{"role":"assistant","content":[`)
		case i > 0 && forms[i-1].owner.Role != Assistant:
			t = t[:len(t)-len("]}")] // Roles alternate, so this joins the message before it.
		default:
			t = t.next(`{"role":"user","content":[`)
		}
		t = t.item(f.data).raw("]}")
	}
	if t = t.raw(`],"stream":true,"max_tokens":`).raw(strconv.Itoa(x.limit)); x.CacheKey != "" {
		t = t.next(cacheControl)
	}
	return w.thinking(x, t).raw("}")
}

func (messagesWire) thinking(x *exchange, t text) text {
	if x.entry.adaptive || !x.entry.catalogued && x.Effort != "" {
		t = t.next(`"thinking":{"type":"adaptive","display":"summarized"}`)
		if x.Effort != "" {
			t = t.next(`"output_config":{"effort":`).quote(strings.NewReplacer("none", "low", "minimal", "low").Replace(x.Effort)).raw("}")
		}
		return t
	}
	const leastBudget = 1024
	if budget := min(map[string]int{"medium": 8192, "high": 24576}[x.Effort], x.limit/2); budget >= leastBudget {
		t = t.next(`"thinking":{"type":"enabled","budget_tokens":`).raw(strconv.Itoa(budget)).raw("}")
	}
	return t
}

// message returns content blocks, without the message around them.
func (w messagesWire) message(_ *Client, m *view) text {
	t := m.buffer()
	switch m.Role {
	case Result:
		if t = t.raw(`{"type":"tool_result","tool_use_id":`).quote(m.CallID); m.IsError {
			t = t.raw(`,"is_error":true`)
		}
		return w.content(t.raw(`,"content":[`), m).raw("]}")
	case User:
		return w.content(t, m)
	default:
	}
	for b := range m.blocks() {
		switch b.Kind {
		case textPart:
			t = t.next(`{"type":"text","text":`).quote(b.text).raw("}")
		case callPart:
			t = t.next(`{"type":"tool_use","id":`).quote(b.call.ID).raw(`,"name":`).quote(b.call.Name).raw(`,"input":`).raw(b.call.Arguments).raw("}")
		default:
			t = t.item(b.Raw)
		}
	}
	return t
}

func (messagesWire) content(t text, m *view) text {
	if m.text != "" {
		t = t.next(`{"type":"text","text":`).quote(m.text).raw("}")
	}
	for _, img := range m.images {
		t = t.next(`{"type":"image","source":{"type":"base64","media_type":`).quote(img.MimeType).raw(`,"data":"`).base64(img.Data).raw(`"}}`)
	}
	return t
}
