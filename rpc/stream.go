package rpc

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"
)

// How long a peer may stall in a frame that is too large before it is told so.
const oversizeStall = time.Second

// Stream is a jsonrpc2.Stream with LSP's framing. Unlike the library's, it
// answers a bad frame with an error and reads on, and its writes never block.
type Stream struct {
	in  *bufio.Reader
	out *outbox
}

// NewStream frames messages over transport, and closes it when it is closed.
func NewStream(transport io.ReadWriteCloser) *Stream {
	return &Stream{bufio.NewReaderSize(transport, 64<<10), newOutbox(transport)}
}

// Read returns the next well-formed message, which is valid until the next read.
func (s *Stream) Read(context.Context) (jsonrpc2.Message, int64, error) {
	for {
		length, err := readHeader(s.in, func() {
			s.refuse(nil, jsonrpc2.NewError(jsonrpc2.ParseError,
				`bad message header; start each message with "Content-Length: <bytes>\r\n\r\n"`))
		})
		if err != nil {
			return nil, 0, err
		}
		read := s.readMessage
		if length > MaxFrame {
			read = s.skipMessage
		}
		if msg, err := read(length); msg != nil || err != nil {
			return msg, length, err
		}
	}
}

// readMessage returns nil for a message that it has refused.
func (s *Stream) readMessage(length int64) (jsonrpc2.Message, error) {
	body, err := readBody(s.in, int(length))
	if err != nil {
		return nil, err
	}
	msg, err := jsonrpc2.DecodeMessage(body)
	_, isCall := msg.(*jsonrpc2.Call)
	switch {
	case !jsontext.Value(body).IsValid(lenient()):
		return s.refuse(msg, jsonrpc2.NewError(jsonrpc2.ParseError,
			"the message is not JSON, or nests over 10,000 levels; check it and its Content-Length")), nil
	case err != nil:
		return s.refuse(nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest,
			`not a JSON-RPC message; send one object with "jsonrpc": "2.0", a method and, for a request, an integer or string id`)), nil
	case isCall && !utf8.Valid(body):
		return s.refuse(msg, jsonrpc2.NewError(jsonrpc2.ParseError, "the request is not valid UTF-8; convert its text and send it again")), nil
	}
	return msg, nil
}

// skipMessage reads past a message that is too large, holding only its outline.
func (s *Stream) skipMessage(length int64) (jsonrpc2.Message, error) {
	refusal := Errorf(CodeTooLarge, "the message has %d bytes and the limit is 64 MiB; send less, or name a file by its path", length)
	stalled := time.AfterFunc(oversizeStall, func() { s.refuse(nil, refusal) })
	defer stalled.Stop()
	var o outline
	for length > 0 {
		chunk, err := readBody(s.in, int(min(length, int64(s.in.Size()))))
		if err != nil {
			s.refuse(nil, refusal)
			return nil, err
		}
		o.add(chunk)
		length -= int64(len(chunk))
		stalled.Reset(oversizeStall)
	}
	msg, _ := jsonrpc2.DecodeMessage(o.kept)
	return s.refuse(msg, refusal), nil
}

// refuse answers a message that cannot be used, and returns what takes its
// place, if anything must: a lost response fails its call, and a lost change
// closes its document, since later changes would apply to the wrong text.
func (s *Stream) refuse(msg jsonrpc2.Message, err error) (substitute jsonrpc2.Message) {
	var id jsonrpc2.ID
	switch msg := msg.(type) {
	case *jsonrpc2.Response:
		return jsonrpc2.NewResponse(msg.ID(), nil, toWire(err))
	case *jsonrpc2.Call:
		id = msg.ID()
	case *jsonrpc2.Notification:
		if msg.Method() == string(DidChange) {
			substitute = jsonrpc2.NewNotification(string(DidClose), msg.Params())
		}
	}
	s.Fail(id, err)
	return substitute
}

// Fail answers the request id with an error.
func (s *Stream) Fail(id jsonrpc2.ID, err error) {
	_, _ = s.Write(context.Background(), jsonrpc2.NewResponse(id, nil, toWire(err)))
}

// Write queues a message.
func (s *Stream) Write(_ context.Context, msg jsonrpc2.Message) (int64, error) {
	body := jsonrpc2.AppendMessage(nil, msg)
	if !utf8.Valid(body) { // An id or an error's message, which the codec does not see.
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	return int64(len(body)), s.out.post(Frame{body: body})
}

// Close returns at once. The transport is closed when what is queued has been written.
func (s *Stream) Close() error {
	s.out.close()
	return nil
}

// Detach closes the stream, waits for its writes and returns the input that it has not used.
func (s *Stream) Detach() io.Reader {
	s.out.close()
	<-s.out.done
	return s.in
}
