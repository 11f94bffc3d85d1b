package fakemodel

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// chat is Chat Completions. Reasoning takes each provider's form: OpenRouter
// signs reasoning_details, Gemini signs the first call, and Ollama's reasoning
// and the others' reasoning_content are unsigned.
type chat struct{}

type chatMessage struct {
	Role       string `json:"role"`
	Content    parts  `json:"content"`
	ToolCallID string `json:"tool_call_id"`
	Reasoning  string `json:"reasoning"`
	Unsigned   string `json:"reasoning_content"`
	Details    []part `json:"reasoning_details"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
		Extra struct {
			Google struct {
				Signature string `json:"thought_signature"`
			} `json:"google"`
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

func (c chat) parse(r *Request) error {
	var body struct {
		Model         string        `json:"model"`
		MaxTokens     int           `json:"max_tokens"`
		MaxCompletion int           `json:"max_completion_tokens"`
		Effort        string        `json:"reasoning_effort"`
		Messages      []chatMessage `json:"messages"`
		Tools         []struct {
			Function struct {
				Name   string         `json:"name"`
				Schema jsontext.Value `json:"parameters"`
			} `json:"function"`
		} `json:"tools"`
	}
	err := json.Unmarshal(r.Body, &body)
	r.Model, r.MaxTokens, r.Effort = body.Model, max(body.MaxTokens, body.MaxCompletion), body.Effort
	for _, t := range body.Tools {
		err = errors.Join(err, r.addTool(t.Function.Name, t.Function.Schema))
	}
	for _, m := range body.Messages {
		err = errors.Join(err, c.message(r, m))
	}
	return err
}

func (c chat) message(r *Request, in chatMessage) (err error) {
	switch in.Role {
	case "system":
		r.System = in.Content.text()
		return nil
	case "tool":
		in.Role = "result"
	}
	m := r.open(in.Role)
	m.CallID = in.ToolCallID
	for _, p := range in.Content {
		if m.addText(p.Text); p.Type == "image_url" {
			var image struct {
				URL string `json:"url"`
			}
			err = errors.Join(err, json.Unmarshal(p.ImageURL, &image), m.addImageURL(image.URL),
				nilUnless(in.Role != "user", "only user messages may hold images"))
		}
	}
	for _, call := range in.ToolCalls {
		m.addCall(call.ID, call.Function.Name, call.Function.Arguments)
		err = errors.Join(err, nilUnless(!jsontext.Value(call.Function.Arguments).IsValid(), "tool call arguments must be JSON"))
	}
	return errors.Join(err, c.reasoning(r, m, in))
}

// geminiSigned stands for Gemini's reasoning, of which only a signature travels.
const geminiSigned = "[signed]"

func (chat) reasoning(r *Request, m *Message, in chatMessage) (err error) {
	m.Reasoning += in.Reasoning + in.Unsigned
	for _, d := range in.Details {
		err = errors.Join(err, r.addReasoning(m, d.Text, d.Signature))
	}
	for i, call := range in.ToolCalls {
		switch signature := call.Extra.Google.Signature; {
		case r.Provider == "gemini" && signature == "skip_thought_signature_validator":
		case signature != "":
			err = errors.Join(err, r.addReasoning(m, geminiSigned, signature))
		case r.Provider == "gemini" && i == 0:
			err = errors.Join(err, errors.New("function call is missing a thought_signature"))
		}
	}
	return err
}

func (chat) overflow(r *Request, window int) string {
	if r.Provider == "gemini" {
		return fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", r.Tokens, window)
	}
	return fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens (%d in the messages, %d in the completion).",
		window, r.Tokens+r.MaxTokens, r.Tokens, r.MaxTokens)
}

func (chat) failure(status int, message string) any {
	return object{"error": object{"code": status, "message": message}}
}

func (chat) chunk(s *stream, delta object, finish any) {
	s.data(object{"id": s.id, "object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
}

func (c chat) stream(s *stream) {
	c.chunk(s, object{"role": "assistant", "content": ""}, nil)
	if !c.words(s) || !c.calls(s) {
		return
	}
	reason := "stop"
	if s.Truncated {
		reason = "length"
	} else if len(s.Calls) > 0 {
		reason = "tool_calls"
	}
	c.chunk(s, object{}, reason)
	if u := s.usage(s.request); !s.NoUsage {
		s.data(object{"id": s.id, "choices": []any{}, "usage": object{"prompt_tokens": u.Input + u.CacheRead,
			"completion_tokens": u.Output, "prompt_tokens_details": object{"cached_tokens": u.CacheRead}}})
	}
	s.buf = append(s.buf, "data: [DONE]\n\n"...)
}

func (c chat) words(s *stream) bool {
	goesOn := func() bool { return s.goesOn(": keep-alive", func() { s.data(c.failure(502, s.Error)) }) }
	detail := func(field, value string) []object {
		return []object{{"type": "reasoning.text", "index": 0, field: value}}
	}
	switch {
	case s.Reasoning == "" || s.request.Provider == "gemini":
	case s.request.Provider == "openrouter":
		for _, half := range halves(s.Reasoning) {
			c.chunk(s, object{"reasoning": half, "reasoning_details": detail("text", half)}, nil)
		}
		if s.thinksOnly() && !goesOn() {
			return false
		}
		c.chunk(s, object{"reasoning_details": detail("signature", s.request.sign(s.Reasoning))}, nil)
	case s.request.Provider == "ollama":
		c.chunk(s, object{"reasoning": s.Reasoning}, nil)
	default:
		c.chunk(s, object{"reasoning_content": s.Reasoning}, nil)
	}
	s.deltas(`data: {"id":"`+s.id+`","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":`, `},"finish_reason":null}]}`)
	return goesOn()
}

func (c chat) calls(s *stream) bool {
	for i, call := range s.Calls {
		args, _ := s.arguments(i)
		head := object{"index": i, "id": fmt.Sprintf("call_%s_%d", s.id, i), "type": "function", "function": object{"name": call.Name, "arguments": ""}}
		if s.request.Provider == "gemini" && i == 0 {
			head["extra_content"] = object{"google": object{"thought_signature": s.request.sign(geminiSigned)}}
		}
		c.chunk(s, object{"tool_calls": []object{head}}, nil)
		for _, half := range halves(args) {
			c.chunk(s, object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}, nil)
		}
	}
	return !s.Cut
}
