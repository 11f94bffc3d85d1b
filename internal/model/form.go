package model

import (
	"cmp"
	"slices"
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
	signed bool     // It holds reasoning.
	issued []string // The ids that this issuer gave to the calls.
	ids    []string // The ids in data.
	data   text     // Empty if the message has nothing to send.
}

// view is a message made fit to encode.
type view struct {
	*Message
	text   string
	images []Image
	state  state
	ids    []string // The calls' ids on the wire; for a result, its call's.
}

const (
	noOutput     = "(no output)"
	noText       = "(empty)"
	imageLeftOut = "[An image was left out: this model does not accept it.]"
)

// forms returns the wire form of each message, encoding only those that lack one.
//
// A call goes back under its issuer's id, to which signed reasoning may refer.
// If that id is unfit or was used before, it goes under the caller's.
func (x *exchange) forms() []*form {
	forms := make([]*form, 0, len(x.Messages))
	used := map[string]bool{}
	var ids, callIDs []string
	var calls []Call
	for _, m := range x.Messages {
		var s *state
		f := x.formOf(m)
		if f == nil {
			s = parseState(m.State, x.issuer)
			f = &form{issued: s.callIDs()}
		}
		switch ids = ids[:0]; m.Role {
		case Assistant:
			for i, call := range m.Calls {
				if len(f.issued) == len(m.Calls) && isName(f.issued[i], maxCallID) && !used[f.issued[i]] {
					call.ID = f.issued[i]
				}
				used[call.ID], ids = true, append(ids, call.ID)
			}
			calls, callIDs = m.Calls, append(callIDs[:0], ids...)
		case Result:
			ids = append(ids, m.CallID)
			if i := slices.IndexFunc(calls, func(c Call) bool { return c.ID == m.CallID }); i >= 0 {
				ids[0] = callIDs[i]
			}
		case User:
		}
		if f.owner == nil || !slices.Equal(f.ids, ids) {
			f = x.encode(m, s, f.omit, slices.Clone(ids))
		}
		if len(f.data) > 0 {
			forms = append(forms, f)
		}
	}
	return forms
}

func (c *Client) formOf(m *Message) *form {
	if f, _ := m.form.Load().(*form); f != nil && f.owner == m && f.issuer == c.issuer {
		return f
	}
	return nil
}

// encode makes and keeps a message's form. s is its state, if that has been parsed.
func (c *Client) encode(m *Message, s *state, omit omission, ids []string) *form {
	if s == nil {
		s = parseState(m.State, c.issuer)
	}
	if !c.entry.images {
		omit |= omitImages
	}
	f := &form{owner: m, issuer: c.issuer, omit: omit, issued: s.callIDs(), ids: ids}
	v := view{Message: m, text: m.Text, images: m.Images, ids: ids}
	if omit&omitState == 0 {
		v.state, f.signed = *s, s.signed()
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
			x.encode(f.owner, nil, f.omit|what, f.ids)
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
	call := Call{v.ids[i], v.Calls[i].Name, v.Calls[i].Arguments}
	if !isName(call.Name, maxToolName) {
		call.Name = "unknown_tool"
	}
	if !isObject(call.Arguments) {
		call.Arguments = "{}"
	}
	return call
}

const (
	maxCallID   = 40
	maxToolName = 64
)

func isName(s string, limit int) bool {
	return s != "" && len(s) <= limit && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func isObject(s string) bool {
	s = strings.TrimSpace(s)
	return strings.HasPrefix(s, "{") && strings.HasSuffix(s, "}") && jsontext.Value(s).IsValid()
}
