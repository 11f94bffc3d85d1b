package fakemodel

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // The formats that providers take.
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	_ "golang.org/x/image/webp" // Likewise.
)

const (
	bytesPerToken  = 4
	tokensPerImage = 1000
)

// Request is what the server was asked, the same for every wire.
type Request struct {
	Provider  string    `json:"provider"` // As given to Env.
	Model     string    `json:"model"`
	System    string    `json:"system"`
	Messages  []Message `json:"messages"`
	Tools     []string  `json:"tools"`
	Effort    string    `json:"effort"`
	MaxTokens int       `json:"maxTokens"`
	Tokens    int       `json:"tokens"` // The size that counts against the window.
	// Refused says why the request broke a rule or overflowed. It took no reply.
	Refused string `json:"refused"`

	Header  http.Header `json:"-"`
	Body    []byte      `json:"-"`
	Remote  string      `json:"-"` // The client's address, which tells connections apart.
	Arrived time.Time   `json:"-"` // The whole body had been read.
	Replied time.Time   `json:"-"` // The first bytes of the answer were about to be written.

	server *Server
}

// Message is one item of a conversation.
type Message struct {
	Role   string  `json:"role"` // user, assistant or result
	Text   string  `json:"text"`
	Calls  []Call  `json:"calls"` // Args is the JSON text.
	CallID string  `json:"callId"`
	Images []Image `json:"images"`
	// Reasoning is what came back with a valid signature.
	Reasoning string `json:"reasoning"`

	callIDs []string
}

// Image describes a picture in a request.
type Image struct {
	MimeType string `json:"mimeType"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`

	size int // As base64.
}

// Text returns the text of all messages, one to a line.
func (r Request) Text() string {
	var b strings.Builder
	for _, m := range r.Messages {
		b.WriteString(m.Text + "\n")
	}
	return b.String()
}

// Last returns the final message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

func (r *Request) firstUserText() string {
	for _, m := range r.Messages {
		if m.Role == "user" {
			return m.Text
		}
	}
	return ""
}

// open returns the last message if it has this role, else a new one.
func (r *Request) open(role string) *Message {
	if len(r.Messages) == 0 || role == "result" || r.Last().Role != role {
		r.Messages = append(r.Messages, Message{Role: role})
	}
	return &r.Messages[len(r.Messages)-1]
}

func (r *Request) count() {
	size := len(r.Body)
	for _, m := range r.Messages {
		for _, img := range m.Images {
			size += tokensPerImage*bytesPerToken - img.size
		}
	}
	r.Tokens = size/bytesPerToken + 1
}

func (m *Message) addText(text string) {
	if m.Text != "" && text != "" {
		m.Text += "\n"
	}
	m.Text += text
}

func (m *Message) addCall(id, name, args string) {
	m.Calls = append(m.Calls, Call{name, args})
	m.callIDs = append(m.callIDs, id)
}

// addImage holds a picture to the strictest vendor's limits.
func (m *Message) addImage(mimeType, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return fmt.Errorf("image: %w", err)
	}
	c, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil || "image/"+format != mimeType:
		return fmt.Errorf("image does not match the media type %s", mimeType)
	case c.Width > 8000 || c.Height > 8000:
		return errors.New("image dimensions exceed max allowed size: 8000 pixels")
	case len(encoded) > 5<<20:
		return errors.New("image exceeds 5 MB maximum")
	}
	m.Images = append(m.Images, Image{mimeType, c.Width, c.Height, len(encoded)})
	return nil
}

func (m *Message) addImageURL(url string) error {
	mimeType, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	return m.addImage(mimeType, encoded)
}

// parts is content, for which every wire takes a string as short for one text part.
type parts []part

// part is the union of the three wires' content parts.
type part struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	Thinking  string         `json:"thinking"`
	Signature string         `json:"signature"`
	Data      string         `json:"data"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     jsontext.Value `json:"input"`
	ToolUseID string         `json:"tool_use_id"`
	Content   parts          `json:"content"`
	ImageURL  jsontext.Value `json:"image_url"`
	Source    struct {
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`
}

func (p *parts) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		*p = parts{{Type: "text"}}
		return json.UnmarshalDecode(dec, &(*p)[0].Text)
	}
	return json.UnmarshalDecode(dec, (*[]part)(p))
}

func (p parts) text() string {
	var m Message
	for _, part := range p {
		m.addText(part.Text)
	}
	return m.Text
}
