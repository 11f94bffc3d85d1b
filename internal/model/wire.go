package model

import (
	"encoding/base64"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// wire is one vendor's format.
//
// The SDKs' typed requests and events go through reflection and keep every raw
// field, which is too slow for long threads and fast streams (see the
// benchmarks). So bodies are appended by hand, from forms kept on the messages,
// and events are decoded into only the fields that are used.
type wire interface {
	path() string
	// body puts what never changes first and the messages next, so that each
	// request starts with the bytes of the last.
	body(x *exchange) text
	message(c *Client, m *view) text
	reader(a *assembly) eventReader
}

// eventReader adds one event's data to a reply.
type eventReader func(data []byte) *fault

// text is JSON under construction.
type text []byte

func (t text) raw(s string) text { return append(t, s...) }

// quote adds a JSON string. Invalid UTF-8 becomes U+FFFD.
func (t text) quote(s string) text {
	t, _ = jsontext.AppendQuote(t, s)
	return t
}

// next adds s, after a comma unless it is the first of a list or object.
func (t text) next(s string) text {
	if len(t) > 0 && t[len(t)-1] != '[' && t[len(t)-1] != '{' {
		t = append(t, ',')
	}
	return append(t, s...)
}

// item adds an encoded value to a list.
func (t text) item(value []byte) text { return append(t.next(""), value...) }

func (t text) base64(data []byte) text { return base64.StdEncoding.AppendEncode(t, data) }

func (t text) imageURL(img Image) text {
	t = t.quote("data:" + img.MimeType + ";base64,")
	return t[:len(t)-1].base64(img.Data).raw(`"`)
}

// tools adds the tools member, if there are any, with each tool between before and after.
func (t text) tools(tools []Tool, before, schemaName, after string) text {
	if len(tools) == 0 {
		return t
	}
	t = t.next(`"tools":[`)
	for _, tool := range tools {
		t = t.next(before).raw(`"name":`).quote(tool.Name).raw(`,"description":`).quote(tool.Description).next("").quote(schemaName).raw(":")
		t = append(t, tool.Schema...).raw(after)
	}
	return t.raw("]")
}

// start opens a body that has room for the whole request.
func (x *exchange) start(forms []*form) text {
	const framing = 128
	size := len(x.System)*9/8 + 8*framing
	for _, tool := range x.Tools {
		size += len(tool.Description)*9/8 + len(tool.Schema) + framing
	}
	for _, f := range forms {
		size += len(f.data) + framing/4
	}
	return make(text, 0, size).raw(`{"model":`).quote(x.model)
}

// decode reads an event as leniently as JSON allows.
func decode(data []byte, into any) *fault {
	if err := json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return malformed(err)
	}
	return nil
}
