package model

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

type messagesEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage messagesUsage `json:"usage"`
	} `json:"message"`
	Block messagesBlock  `json:"content_block"`
	Delta messagesBlock  `json:"delta"`
	Usage messagesUsage  `json:"usage"`
	Error jsontext.Value `json:"error"`
}

// messagesBlock is a content block, or a delta to one or to the message.
type messagesBlock struct {
	Type        string         `json:"type"`
	Text        string         `json:"text"`
	Thinking    string         `json:"thinking"`
	Signature   string         `json:"signature"`
	Data        string         `json:"data"`
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Input       jsontext.Value `json:"input"`
	PartialJSON string         `json:"partial_json"`
	StopReason  string         `json:"stop_reason"`
}

type messagesUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

func (w messagesWire) reader(a *assembly) eventReader {
	var e messagesEvent
	return func(data []byte) *fault {
		e = messagesEvent{}
		if f := decode(data, &e); f != nil {
			return f
		}
		switch reason := e.Delta.StopReason; e.Type {
		case "content_block_delta":
			w.delta(a, e.Index, &e.Delta)
		case "content_block_start":
			w.startBlock(a, e.Index, &e.Block)
		case "content_block_stop":
			if p := a.find(reasoningPart, e.Index); p != nil && p.signature != "" {
				p.Raw = jsontext.Value(text(`{"type":"thinking","thinking":`).quote(p.content.String()).raw(`,"signature":`).quote(p.signature).raw("}"))
			}
		case "message_start":
			w.count(a, e.Message.Usage)
		case "message_delta":
			if w.count(a, e.Usage); reason != "" {
				a.finish(reason == "max_tokens" || reason == "model_context_window_exceeded", reason == "refusal")
			}
		case "message_stop":
			a.finished, a.closed = true, true
		default:
			if e.Type == "error" || e.Error.Kind() == '{' {
				return streamFault(data)
			}
		}
		return nil
	}
}

func (w messagesWire) startBlock(a *assembly, index int, b *messagesBlock) {
	switch b.Type {
	case "tool_use":
		p := a.open(callPart, index)
		p.id, p.name = b.ID, b.Name
		if input := b.Input; input.Compact() == nil && input.Kind() == '{' && len(input) > len("{}") {
			a.extend(p, string(input))
		}
	case "redacted_thinking":
		a.open(reasoningPart, index).Raw = jsontext.Value(text(`{"type":"redacted_thinking","data":`).quote(b.Data).raw("}"))
		a.size += len(b.Data)
	case "thinking":
		a.breakReasoning()
		a.open(reasoningPart, index)
	}
	w.delta(a, index, b)
}

func (messagesWire) delta(a *assembly, index int, d *messagesBlock) {
	a.addText(index, d.Text)
	if d.Thinking != "" || d.Signature != "" {
		p := a.at(reasoningPart, index)
		p.signature = cmp.Or(d.Signature, p.signature)
		a.extend(p, d.Thinking)
		a.addReasoning(d.Thinking)
	}
	if d.PartialJSON != "" {
		if p := a.find(callPart, index); p != nil {
			a.extend(p, d.PartialJSON)
		}
	}
}

// count takes running totals, of which an event may leave some out.
func (messagesWire) count(a *assembly, u messagesUsage) {
	a.usage.InputTokens = cmp.Or(u.Input, a.usage.InputTokens)
	a.usage.OutputTokens = cmp.Or(u.Output, a.usage.OutputTokens)
	a.usage.CacheReadTokens = cmp.Or(u.CacheRead, a.usage.CacheReadTokens)
	a.usage.CacheWriteTokens = cmp.Or(u.CacheWrite, a.usage.CacheWriteTokens)
}
