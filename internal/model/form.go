package model

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// omission is a set of things that a provider has refused in a message.
type omission uint8

const (
	omitState omission = 1 << iota
	omitImages
)

// form is a message as one issuer is sent it. It is immutable.
type form struct {
	owner  *Message // A copy of a Message must not use the original's form.
	issuer string
	omit   omission
	signed bool // It holds reasoning.
	data   text // Empty if the message has nothing to send.
}

// view is a message made fit to encode.
type view struct {
	*Message
	text   string
	images []Image
	state  state
}

const (
	noOutput     = "(no output)"
	noText       = "(empty)"
	imageLeftOut = "[An image was left out: this model does not accept it.]"
)

// forms returns the wire form of each message, encoding only those that lack one.
func (x *exchange) forms() []*form {
	forms := make([]*form, 0, len(x.Messages))
	for _, m := range x.Messages {
		f, _ := m.form.Load().(*form)
		if f == nil || f.owner != m || f.issuer != x.issuer {
			f = x.encode(m, 0)
		}
		if len(f.data) > 0 {
			forms = append(forms, f)
		}
	}
	return forms
}

// encode makes and keeps a message's form.
func (c *Client) encode(m *Message, omit omission) *form {
	if !c.entry.images {
		omit |= omitImages
	}
	f := &form{owner: m, issuer: c.issuer, omit: omit}
	v := view{Message: m, text: m.Text, images: m.Images}
	if omit&omitState == 0 && len(m.State) > 0 {
		v.state = parseState(m.State, c.issuer)
		f.signed = v.state.signed()
	}
	if omit&omitImages != 0 && len(m.Images) > 0 {
		v.text, v.images = strings.TrimSpace(m.Text+"\n"+imageLeftOut), nil
	}
	if isBlank(v.text) {
		v.text = ""
	}
	switch {
	case m.Role == Result:
		v.text = cmp.Or(v.text, noOutput)
	case m.Role == User && len(v.images) == 0:
		v.text = cmp.Or(v.text, noText)
	}
	if v.text != "" || len(v.images) > 0 || len(m.Calls) > 0 {
		f.data = c.wire.message(c, &v)
	}
	m.form.Store(f)
	return f
}

// omit leaves something out of the request's messages from now on, and reports whether any held it.
func (x *exchange) omit(what omission) (changed bool) {
	for _, f := range x.forms() {
		if f.omit&what == 0 && (what == omitState && f.signed || what == omitImages && len(f.owner.Images) > 0) {
			x.encode(f.owner, f.omit|what)
			changed = true
		}
	}
	return changed
}

// buffer has room for most messages.
func (v *view) buffer() text {
	const framing = 96
	size := len(v.text)*9/8 + len(v.State) + framing
	for _, call := range v.Calls {
		size += len(call.Arguments)*9/8 + framing
	}
	return make(text, 0, size)
}

// call returns call i as a provider accepts it back. What the model got wrong
// cannot be resent, and its result has already told it so.
func (v *view) call(i int) Call {
	call := v.Calls[i]
	if !isToolName(call.Name) {
		call.Name = "unknown_tool"
	}
	if !isObject(call.Arguments) {
		call.Arguments = "{}"
	}
	return call
}

func isToolName(s string) bool {
	return s != "" && len(s) <= 64 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func isObject(s string) bool {
	s = strings.TrimSpace(s)
	return strings.HasPrefix(s, "{") && strings.HasSuffix(s, "}") && jsontext.Value(s).IsValid()
}
