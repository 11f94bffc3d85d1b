package fakemodel

import (
	"strings"

	"github.com/go-json-experiment/json"
)

// Reply scripts the answer to one request. A stream runs in this order:
// reasoning, text, Hold, calls, end.
type Reply struct {
	Text   string   `json:"text"`
	Deltas []string `json:"deltas"` // The text in pieces, in place of Text.
	// Reasoning comes with a signature in the wire's own form.
	Reasoning string `json:"reasoning"`
	// Redacted adds a block of reasoning that cannot be read (Anthropic only).
	Redacted bool   `json:"redacted"`
	Calls    []Call `json:"calls"`
	// Hold names a gate. The stream stops after the text until Release opens it.
	// A reply with reasoning alone stops before the signature.
	Hold string `json:"hold"`
	// When keeps the reply for a request whose first user message contains it.
	// Such a reply is taken before any that has no When.
	When string `json:"when"`
	// PauseMs is a wait before each piece of text, for a person to watch.
	PauseMs int `json:"pauseMs"`

	// Usage replaces the default of a token for every four bytes.
	Usage   *Usage `json:"usage"`
	NoUsage bool   `json:"noUsage"`

	// Status refuses the request, with Error as the message of the vendor's
	// error object, or with Raw as the whole body.
	Status     int    `json:"status"`
	RetryAfter string `json:"retryAfter"`
	// Error without Status follows the text as an event that says "overloaded".
	Error string `json:"error"`
	// Raw is sent in place of the stream.
	Raw string `json:"raw"`
	// Cut ends the stream early: inside the last call's arguments, else after the text.
	Cut bool `json:"cut"`
	// Truncated stops at the same place, and says that the length limit was hit.
	Truncated bool `json:"truncated"`
	// Stall sends only keep-alives after the text.
	Stall bool `json:"stall"`
}

// Call asks for a tool. Args is encoded as JSON, unless it is a string, which
// is sent as it stands.
type Call struct {
	Name string `json:"name"`
	Args any    `json:"args"`
}

// Usage is what a reply reports. Input leaves out CacheRead.
type Usage struct {
	Input     int `json:"input"`
	Output    int `json:"output"`
	CacheRead int `json:"cacheRead"`
}

// Say returns a reply that is only text.
func Say(text string) Reply { return Reply{Text: text} }

// Use returns a reply that is one call.
func Use(name string, args any) Reply { return Reply{Calls: []Call{{name, args}}} }

func (r *Reply) pieces() []string {
	if r.Text != "" {
		return []string{r.Text}
	}
	return r.Deltas
}

func (r *Reply) text() string { return strings.Join(r.pieces(), "") }

// arguments returns what is sent for call i, and whether that is all of it.
func (r *Reply) arguments(i int) (string, bool) {
	args, isText := r.Calls[i].Args.(string)
	switch {
	case r.Calls[i].Args == nil:
		args = "{}"
	case !isText:
		args = string(encode(r.Calls[i].Args))
	}
	if (r.Cut || r.Truncated) && i == len(r.Calls)-1 {
		return args[:len(args)/2], false
	}
	return args, true
}

func (r *Reply) usage(req *Request) Usage {
	if r.Usage != nil {
		return *r.Usage
	}
	size := len(r.text()) + len(r.Reasoning)
	for i := range r.Calls {
		args, _ := r.arguments(i)
		size += len(args)
	}
	return Usage{Input: req.Tokens, Output: size/bytesPerToken + 1}
}

type object = map[string]any

func encode(v any) []byte {
	data, err := json.Marshal(v, json.Deterministic(true), lenient)
	if err != nil {
		panic(err)
	}
	return data
}
