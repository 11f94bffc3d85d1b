package fakemodel

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type responses struct{}

type responsesItem struct {
	Type      string `json:"type"`
	Role      string `json:"role"`
	Content   parts  `json:"content"`
	Summary   parts  `json:"summary"`
	Encrypted string `json:"encrypted_content"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Output    parts  `json:"output"`
}

func (w responses) parse(r *Request) error {
	var body struct {
		Model        string          `json:"model"`
		MaxTokens    int             `json:"max_output_tokens"`
		Instructions string          `json:"instructions"`
		Input        []responsesItem `json:"input"`
		Tools        []struct {
			Name   string         `json:"name"`
			Schema jsontext.Value `json:"parameters"`
		} `json:"tools"`
		Reasoning struct {
			Effort string `json:"effort"`
		} `json:"reasoning"`
	}
	err := json.Unmarshal(r.Body, &body)
	r.Model, r.MaxTokens, r.System, r.Effort = body.Model, body.MaxTokens, body.Instructions, body.Reasoning.Effort
	for _, t := range body.Tools {
		err = errors.Join(err, r.addTool(t.Name, t.Schema))
	}
	for _, item := range body.Input {
		err = errors.Join(err, w.item(r, item))
	}
	return errors.Join(err, nilUnless(r.MaxTokens > 0 && r.MaxTokens < 16, "max_output_tokens must be at least 16"))
}

func (w responses) item(r *Request, item responsesItem) error {
	switch item.Type {
	case "reasoning":
		return r.addReasoning(r.open("assistant"), item.Summary.text(), item.Encrypted)
	case "function_call":
		r.open("assistant").addCall(item.CallID, item.Name, item.Arguments)
		return nil
	case "function_call_output":
		m := r.open("result")
		m.CallID = item.CallID
		return errors.Join(w.content(m, item.Output), nilUnless(item.Output == nil, "missing required parameter: output"))
	}
	return w.content(r.open(item.Role), item.Content)
}

func (responses) content(m *Message, content parts) (err error) {
	for _, p := range content {
		if m.addText(p.Text); p.Type == "input_image" {
			var url string
			err = errors.Join(err, json.Unmarshal(p.ImageURL, &url), m.addImageURL(url))
		}
		err = errors.Join(err, nilUnless(m.Role == "assistant" && strings.HasPrefix(p.Type, "input_"), "assistant content must be output_text"))
	}
	return err
}

const responsesOverflow = "Your input exceeds the context window of this model. Please adjust your input and try again."

func (responses) overflow(*Request, int) string { return responsesOverflow }

func (responses) failure(status int, message string) any {
	e := object{"type": "invalid_request_error", "message": message, "code": nil}
	switch {
	case message == responsesOverflow:
		e["code"] = "context_length_exceeded"
	case status == 429:
		e["type"], e["code"] = "requests", "rate_limit_exceeded"
	case status >= 500:
		e["type"] = "server_error"
	}
	return object{"error": e}
}

// items numbers and gathers the output items of a stream.
type items struct {
	*stream
	output []object
}

func (o *items) emit(kind string, fields object) {
	fields["output_index"] = len(o.output)
	o.event("response."+kind, fields)
}

func (o *items) finish(item object) {
	o.emit("output_item.done", object{"item": item})
	o.output = append(o.output, item)
}

func (w responses) stream(s *stream) {
	response := object{"id": "resp_" + s.id, "object": "response", "model": s.request.Model, "status": "in_progress"}
	s.event("response.created", object{"response": response})
	o := &items{stream: s}
	if !w.words(o) || !w.calls(o) {
		return
	}
	if u := s.usage(s.request); !s.NoUsage {
		response["usage"] = object{"input_tokens": u.Input + u.CacheRead, "output_tokens": u.Output,
			"total_tokens":         u.Input + u.CacheRead + u.Output,
			"input_tokens_details": object{"cached_tokens": u.CacheRead}}
	}
	status := "completed"
	if s.Truncated {
		status, response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	response["status"], response["output"] = status, o.output
	s.event("response."+status, object{"response": response})
}

func (responses) words(o *items) bool {
	goesOn := func() bool {
		return o.goesOn(": keep-alive", func() {
			o.event("response.failed", object{"response": object{"status": "failed", "error": object{"code": "server_error", "message": o.Error}}})
		})
	}
	if o.Reasoning != "" {
		item := object{"type": "reasoning", "id": "rs_" + o.id, "summary": []any{}}
		o.emit("output_item.added", object{"item": item})
		o.emit("reasoning_summary_text.delta", object{"summary_index": 0, "delta": o.Reasoning})
		if o.thinksOnly() && !goesOn() {
			return false
		}
		item["summary"], item["encrypted_content"] = []object{{"type": "summary_text", "text": o.Reasoning}}, o.request.sign(o.Reasoning)
		o.finish(item)
	}
	if len(o.pieces()) > 0 {
		item := object{"type": "message", "id": "msg_" + o.id, "role": "assistant", "content": []any{}}
		o.emit("output_item.added", object{"item": item})
		o.deltas(fmt.Sprintf("event: response.output_text.delta\n"+
			`data: {"type":"response.output_text.delta","item_id":"msg_%s","output_index":%d,"content_index":0,"delta":`, o.id, len(o.output)), "}")
		item["status"], item["content"] = "completed", []object{{"type": "output_text", "text": o.text(), "annotations": []any{}}}
		o.finish(item)
	}
	return goesOn()
}

func (responses) calls(o *items) bool {
	for i, call := range o.Calls {
		args, whole := o.arguments(i)
		id := fmt.Sprintf("%s_%d", o.id, i)
		item := object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": call.Name, "arguments": "", "status": "in_progress"}
		o.emit("output_item.added", object{"item": item})
		for _, half := range halves(args) {
			o.emit("function_call_arguments.delta", object{"item_id": item["id"], "delta": half})
		}
		if item["arguments"], item["status"] = args, "completed"; !whole {
			if o.Cut {
				return false
			}
			item["status"] = "incomplete"
		}
		o.finish(item)
	}
	return true
}
