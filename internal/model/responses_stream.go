package model

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type responsesEvent struct {
	Type     string         `json:"type"`
	Index    int            `json:"output_index"`
	Delta    string         `json:"delta"`
	Item     jsontext.Value `json:"item"`
	Error    jsontext.Value `json:"error"`
	Response *struct {
		Output     []jsontext.Value `json:"output"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input  int        `json:"input_tokens"`
			Output int        `json:"output_tokens"`
			Cache  cacheUsage `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

type responsesItem struct {
	Type      string `json:"type"`
	Phase     string `json:"phase"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Encrypted string `json:"encrypted_content"`
	Content   []struct {
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	} `json:"content"`
}

// responsesReader takes each item from its deltas, from its closing event, or
// from the final response: servers differ in which of the three they send.
type responsesReader struct {
	*assembly
	event    responsesEvent
	sawItems bool
}

func (responsesWire) reader(a *assembly) eventReader { return (&responsesReader{assembly: a}).read }

func (r *responsesReader) read(data []byte) *fault {
	r.event = responsesEvent{}
	e := &r.event
	if f := decode(data, e); f != nil {
		return f
	}
	switch strings.TrimPrefix(e.Type, "response.") {
	case "output_text.delta", "refusal.delta":
		r.addMessageText(e.Index, e.Delta)
	case "reasoning_summary_part.added":
		r.breakReasoning()
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		r.addReasoning(e.Delta)
	case "function_call_arguments.delta":
		r.extend(r.at(callPart, e.Index), e.Delta)
	case "output_item.added":
		return r.item(e.Index, e.Item, false)
	case "output_item.done":
		r.sawItems = true
		return r.item(e.Index, e.Item, true)
	case "completed", "incomplete":
		return r.end(e)
	case "failed", "error":
		return r.failure(data)
	default:
		if e.Error.Kind() == '{' {
			return streamFault(data)
		}
	}
	return nil
}

// failure looks only at the error, since a failed response also repeats the prompt and the tools.
func (*responsesReader) failure(data []byte) *fault {
	var e struct {
		Response struct {
			Error jsontext.Value `json:"error"`
		} `json:"response"`
	}
	if decode(data, &e) == nil && e.Response.Error != nil {
		data = e.Response.Error
	}
	return streamFault(data)
}

func (r *responsesReader) addMessageText(index int, s string) {
	if s != "" && r.text.Len() > 0 && r.find(textPart, index) == nil {
		s = "\n\n" + s
	}
	r.addText(index, s)
}

func (r *responsesReader) item(index int, raw jsontext.Value, done bool) *fault {
	var item responsesItem
	if f := decode(raw, &item); f != nil {
		return f
	}
	switch {
	case item.Type == "function_call":
		p := r.find(callPart, index)
		if p == nil || p.id != "" && item.CallID != "" && p.id != item.CallID || !done && p.name != "" {
			p = r.open(callPart, index)
		}
		if p.id, p.name = cmp.Or(item.CallID, p.id), cmp.Or(item.Name, p.name); item.Arguments != "" {
			p.content.Reset()
			r.extend(p, item.Arguments)
		}
	case !done:
		r.size++
	case item.Type == "reasoning" && (item.Encrypted != "" || len(item.Content) > 0):
		r.open(reasoningPart, index).Raw = raw
		r.size += len(raw)
	case item.Type == "message":
		r.message(index, &item)
	}
	return nil
}

func (r *responsesReader) message(index int, item *responsesItem) {
	if r.find(textPart, index) == nil {
		var whole strings.Builder
		for _, c := range item.Content {
			whole.WriteString(c.Text + c.Refusal)
		}
		if whole.String() != r.text.String() { // It was streamed under no index.
			r.addMessageText(index, whole.String())
		}
	}
	if p := r.find(textPart, index); p != nil {
		p.Phase = item.Phase
	}
}

func (r *responsesReader) end(e *responsesEvent) *fault {
	declined := false
	if res := e.Response; res != nil {
		for i := 0; i < len(res.Output) && !r.sawItems; i++ {
			if f := r.item(i, res.Output[i], true); f != nil {
				return f
			}
		}
		r.setTotalUsage(res.Usage.Input, res.Usage.Output, res.Usage.Cache)
		declined = res.Incomplete.Reason == "content_filter"
	}
	r.finish(e.Type == "response.incomplete" && !declined, declined)
	r.closed = true
	return nil
}
