package model

import (
	"bytes"
	"strconv"
	"strings"
)

// chatWire is OpenAI's Chat Completions API, as other servers have extended it.
type chatWire struct{}

// unsignedForGemini is Google's documented stand-in for the signature of a call that Gemini did not make.
const unsignedForGemini = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (chatWire) path() string { return "chat/completions" }

func (w chatWire) body(x *exchange) text {
	forms := x.forms()
	t := x.start(forms).tools(x.Tools, `{"type":"function","function":{`, "parameters", "}}").next(`"messages":[`)
	if x.System != "" {
		t = t.raw(`{"role":"system","content":`).quote(x.System).raw("}")
	}
	var images text // A result cannot hold images, so they follow the last result as the user's.
	for i, f := range forms {
		message, later, _ := bytes.Cut(f.data, []byte(laterMark))
		if i > 0 && isPlainUser(forms[i-1].data) && isPlainUser(message) {
			t = append(t[:len(t)-len(`"}`)].raw(`\n\n`), message[len(plainUser):]...)
		} else if t = t.item(message); len(later) > 0 {
			images = images.item(later)
		}
		if len(images) > 0 && (i+1 == len(forms) || forms[i+1].owner.Role != Result) {
			t, images = t.next(`{"role":"user","content":[`).item(images).raw("]}"), nil
		}
	}
	return w.settings(x, t.raw(`],"stream":true,"stream_options":{"include_usage":true}`)).raw("}")
}

// plainUser starts a user message that is only text. Those that follow each
// other are joined, since many chat templates demand that roles alternate.
const plainUser = `{"role":"user","content":"`

func isPlainUser(message []byte) bool { return bytes.HasPrefix(message, []byte(plainUser)) }

// laterMark parts a result's form from its images. JSON never holds it.
const laterMark = "\x00"

func (chatWire) settings(x *exchange, t text) text {
	switch {
	case x.limit == 0:
	case x.base.Hostname() == "api.openai.com" || strings.HasSuffix(x.base.Hostname(), ".azure.com"):
		t = t.next(`"max_completion_tokens":`).raw(strconv.Itoa(x.limit))
	default:
		t = t.next(`"max_tokens":`).raw(strconv.Itoa(x.limit))
	}
	switch {
	case x.Effort == "":
	case x.name == openRouterName:
		t = t.next(`"reasoning":{"effort":`).quote(x.Effort).raw("}")
	default:
		t = t.next(`"reasoning_effort":`).quote(x.Effort)
	}
	if x.CacheKey != "" && strings.HasPrefix(x.id, "openrouter/anthropic/") {
		t = t.next(cacheControl)
	}
	return t
}

func (w chatWire) message(c *Client, m *view) text {
	t := m.buffer()
	switch {
	case m.Role == Result:
		if t = t.raw(`{"role":"tool","tool_call_id":`).quote(m.CallID).raw(`,"content":`).quote(m.text).raw("}"); len(m.images) == 0 {
			return t
		}
		return append(t.raw(laterMark), w.content(nil, "Images from the call "+m.CallID+":", m.images)...)
	case m.Role == Assistant:
		return w.assistant(c, t, m)
	case len(m.images) > 0:
		return w.content(t.raw(`{"role":"user","content":[`), m.text, m.images).raw("]}")
	}
	return t.raw(`{"role":"user","content":`).quote(m.text).raw("}")
}

func (chatWire) content(t text, words string, images []Image) text {
	if words != "" {
		t = t.next(`{"type":"text","text":`).quote(words).raw("}")
	}
	for _, img := range images {
		t = t.next(`{"type":"image_url","image_url":{"url":`).imageURL(img).raw("}}")
	}
	return t
}

func (chatWire) assistant(c *Client, t text, m *view) text {
	if t = t.raw(`{"role":"assistant","content":`); m.text == "" {
		t = t.raw("null")
	} else {
		t = t.quote(m.text)
	}
	if fields := m.state.Fields; fields.Kind() == '{' && len(fields) > len("{}") {
		t = t.item(fields[1 : len(fields)-1])
	}
	if len(m.Calls) == 0 {
		return t.raw("}")
	}
	t = t.next(`"tool_calls":[`)
	for b := range m.blocks() {
		if b.Kind != callPart {
			continue
		}
		t = t.next(`{"id":`).quote(b.call.ID).raw(`,"type":"function","function":{"name":`).quote(b.call.Name).raw(`,"arguments":`).quote(b.call.Arguments).raw("}")
		if b.Raw != nil {
			t = append(t.next(`"extra_content":`), b.Raw...)
		} else if c.name == geminiName && b.call.ID == m.Calls[0].ID {
			t = t.next(`"extra_content":` + unsignedForGemini)
		}
		t = t.raw("}")
	}
	return t.raw("]}")
}
