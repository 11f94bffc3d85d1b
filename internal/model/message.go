// Package model puts every provider behind one message type.
package model

import (
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"      // Text and Images
	Assistant Role = "assistant" // Text, Calls, and the provider's State
	Result    Role = "result"    // Text and Images that answer CallID
)

// Message is one item of a conversation. Once it has been in a Request it must
// not change, so that its wire form can be reused.
type Message struct {
	Role   Role
	Text   string
	Images []Image
	Calls  []Call
	// State is what the provider needs back: signed or encrypted reasoning, and
	// where it stood among the text and calls. Callers store it untouched. It
	// names its issuer, and goes to no other.
	State   jsontext.Value
	CallID  string
	IsError bool

	form atomic.Value // *form
}

// Image is a PNG, JPEG, GIF or WebP picture.
type Image struct {
	MimeType string
	Data     []byte
}

// Call asks for a tool. In a Request, ID is the caller's own: unique, and at
// most 40 of [A-Za-z0-9_-]. In a Reply it is whatever the provider sent.
type Call struct {
	ID        string
	Name      string
	Arguments string // Whole, but not always valid JSON.
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	Schema      jsontext.Value
}

// Request asks for one reply. Each call in Messages is followed by its result.
// Messages of one role may follow each other.
type Request struct {
	System   string
	Messages []*Message
	Tools    []Tool
	Effort   string
	// InputTokens is the caller's estimate, to leave room for within the window.
	InputTokens int
	// MaxTokens bounds the reply. Zero is the model's usual bound.
	MaxTokens int
	// CacheKey is the same for requests that extend each other, and empty for one-off requests.
	CacheKey string
}

// Reply is a whole answer.
type Reply struct {
	Text      string
	Reasoning string // What may be shown of it.
	Calls     []Call
	State     jsontext.Value
	// Usage is priced. Its counts are zero if the provider reported none.
	Usage rpc.Usage
	// Truncated means that the reply hit its length limit. A call that was cut is not in Calls.
	Truncated bool
	// Warning is for the user, such as a tool call that was written as text.
	Warning string
}

// Observer hears of a request's progress. Either field may be nil.
type Observer struct {
	Delta func(kind rpc.DeltaKind, text string)
	// Retry precedes a wait. What was streamed so far is void.
	Retry func(attempt int, wait time.Duration, reason string)
}
