package model

import "strconv"

// responsesWire is OpenAI's Responses API, with nothing stored on the server.
type responsesWire struct{}

func (responsesWire) path() string { return "responses" }

func (w responsesWire) body(x *exchange) text {
	forms := x.forms()
	// Strict mode, the default, would make every optional argument required.
	t := x.start(forms).tools(x.Tools, `{"type":"function",`, "parameters", `,"strict":false}`)
	if x.System != "" {
		t = t.next(`"instructions":`).quote(x.System)
	}
	t = t.next(`"input":[`)
	for _, f := range forms {
		t = t.item(f.data)
	}
	if t = t.raw(`],"stream":true,"store":false`); x.limit > 0 {
		t = t.next(`"max_output_tokens":`).raw(strconv.Itoa(x.limit))
	}
	if x.CacheKey != "" {
		t = t.next(`"prompt_cache_key":`).quote(x.CacheKey)
	}
	if len(x.entry.efforts) > 0 || x.Effort != "" {
		t = w.reasoning(x, t)
	}
	return t.raw("}")
}

func (responsesWire) reasoning(x *exchange, t text) text {
	if t = t.next(`"include":["reasoning.encrypted_content"],"reasoning":{`); x.Effort != "" {
		t = t.next(`"effort":`).quote(x.Effort)
	}
	if !x.learned.noSummaries.Load() { // Only verified organisations may ask.
		t = t.next(`"summary":"auto"`)
	}
	return t.raw("}")
}

func (w responsesWire) message(_ *Client, m *view) text {
	t := m.buffer()
	switch m.Role {
	case Result:
		if t = t.raw(`{"type":"function_call_output","call_id":`).quote(m.CallID).raw(`,"output":`); len(m.images) == 0 {
			return t.quote(m.text).raw("}")
		}
		return w.content(t, m).raw("}")
	case User:
		return w.content(t.raw(`{"type":"message","role":"user","content":`), m).raw("}")
	default:
	}
	for b := range m.blocks() {
		switch b.Kind {
		case textPart:
			if t = t.next(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":`).quote(b.text).raw("}]"); b.Phase != "" {
				t = t.next(`"phase":`).quote(b.Phase)
			}
			t = t.raw("}")
		case callPart:
			t = t.next(`{"type":"function_call","call_id":`).quote(b.call.ID).raw(`,"name":`).quote(b.call.Name).raw(`,"arguments":`).quote(b.call.Arguments).raw("}")
		default:
			t = t.item(b.Raw)
		}
	}
	return t
}

func (responsesWire) content(t text, m *view) text {
	if t = t.raw("["); m.text != "" {
		t = t.next(`{"type":"input_text","text":`).quote(m.text).raw("}")
	}
	for _, img := range m.images {
		t = t.next(`{"type":"input_image","detail":"auto","image_url":`).imageURL(img).raw("}")
	}
	return t.raw("]")
}
