package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type chatChunk struct {
	Choices []struct {
		Delta  chatDelta `json:"delta"`
		Finish string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input  int        `json:"prompt_tokens"`
		Output int        `json:"completion_tokens"`
		Total  int        `json:"total_tokens"`
		Cache  cacheUsage `json:"prompt_tokens_details"`
		Cost   any        `json:"cost"` // OpenRouter's is a number of dollars.
	} `json:"usage"`
	Error any `json:"error"`
}

type chatDelta struct {
	Content          string           `json:"content"`
	Refusal          string           `json:"refusal"`
	Calls            []chatCall       `json:"tool_calls"`
	Reasoning        string           `json:"reasoning"`
	ReasoningContent string           `json:"reasoning_content"`
	Details          []jsontext.Value `json:"reasoning_details"`
	Extra            jsontext.Value   `json:"extra_content"`
}

type chatCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"` // Some servers send an object.
	} `json:"function"`
	Extra jsontext.Value `json:"extra_content"`
}

type chatReader struct {
	*assembly
	chunk chatChunk
	// What is to be sent back: the reasoning under the name that it came with, and the rest as it is.
	reasoningName string
	details       details
	extra         jsontext.Value
}

func (chatWire) reader(a *assembly) eventReader {
	r := &chatReader{assembly: a}
	a.fields = r.state
	return r.read
}

func (r *chatReader) read(data []byte) *fault {
	r.chunk = chatChunk{Choices: r.chunk.Choices[:0]}
	c := &r.chunk
	if f := decode(data, c); f != nil {
		return f
	}
	if c.Error != nil {
		return streamFault(data)
	}
	if u := c.Usage; u != nil {
		r.setTotalUsage(u.Input, max(u.Output, u.Total-u.Input), u.Cache) // Gemini counts reasoning only in the total.
		r.usage.Cost, _ = u.Cost.(float64)
	}
	if len(c.Choices) == 0 {
		return nil
	}
	r.delta(&c.Choices[0].Delta)
	switch reason := c.Choices[0].Finish; reason {
	case "":
	case "error":
		return streamFault(data)
	default:
		r.finish(reason == "length", reason == "content_filter")
	}
	return nil
}

func (r *chatReader) delta(d *chatDelta) {
	if d.ReasoningContent != "" {
		r.reasoningName = "reasoning_content"
	} else if d.Reasoning != "" {
		r.reasoningName = "reasoning"
	}
	r.addReasoning(cmp.Or(d.ReasoningContent, d.Reasoning))
	for _, detail := range d.Details {
		r.details.add(detail)
		r.size += len(detail)
	}
	if d.Extra.Kind() == '{' {
		r.extra = d.Extra
	}
	r.addText(0, cmp.Or(d.Content, d.Refusal))
	for i := range d.Calls {
		r.call(&d.Calls[i])
	}
}

func (r *chatReader) call(c *chatCall) {
	var args string
	if raw := c.Function.Arguments; raw.Kind() == '{' {
		args = string(raw)
	} else if raw != nil {
		_ = decode(raw, &args)
	}
	p := r.continued(c, args)
	if p == nil {
		name := ""
		if last := r.find(callPart, c.Index); last != nil {
			name = last.name
		}
		p = r.open(callPart, c.Index)
		p.name = name
	}
	p.id, p.name = cmp.Or(p.id, c.ID), cmp.Or(c.Function.Name, p.name)
	if r.extend(p, args); c.Extra.Kind() == '{' {
		p.Raw = c.Extra
	}
}

// continued returns the call that a fragment belongs to, or nil if it starts
// one. Indexes and ids are each missing or repeated on some server, and others
// repeat the name or invent an id for every fragment.
func (r *chatReader) continued(c *chatCall, args string) *piece {
	p, name := r.find(callPart, c.Index), c.Function.Name
	if p != nil && c.ID != "" && p.id != "" && c.ID != p.id {
		if i := slices.IndexFunc(r.parts, func(p *piece) bool { return p.id == c.ID && p.index == c.Index }); i >= 0 {
			p = r.parts[i]
		} else if name != "" {
			return nil
		}
	}
	if p == nil || name != "" && p.name != "" && name != p.name {
		return nil
	}
	if strings.HasPrefix(strings.TrimSpace(args), "{") && isObject(p.content.String()) {
		return nil
	}
	return p
}

func (r *chatReader) state() jsontext.Value {
	t := text("{")
	if len(r.details) > 0 {
		t = r.details.appendTo(t.next(`"reasoning_details":[`)).raw("]")
	}
	if r.reasoningName == "reasoning_content" || r.reasoningName != "" && len(r.details) == 0 {
		t = t.next("").quote(r.reasoningName).raw(":").quote(r.reasoning.String())
	}
	if r.extra != nil {
		t = append(t.next(`"extra_content":`), r.extra...)
	}
	if len(t) == len("{") {
		return nil
	}
	return jsontext.Value(t.raw("}"))
}
