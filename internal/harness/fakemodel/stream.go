package fakemodel

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

var lenient = jsontext.AllowInvalidUTF8(true)

// stream writes one reply. Events gather in buf until a wait or the end, so
// that the server adds as little as it can to a measurement.
type stream struct {
	Reply
	request *Request
	id      string
	out     http.ResponseWriter
	done    <-chan struct{}
	buf     []byte
	started bool
}

func (s *stream) write() {
	if !s.started {
		s.started = true
		s.request.server.locked(func() { s.request.Replied = time.Now() })
	}
	_, _ = s.out.Write(s.buf)
	s.buf = s.buf[:0]
}

// wait flushes, and reports whether the client is still there when until is ready.
func wait[T any](s *stream, until <-chan T) bool {
	s.write()
	_ = http.NewResponseController(s.out).Flush()
	select {
	case <-until:
		return true
	case <-s.done:
		return false
	}
}

func (s *stream) data(v any) {
	s.buf = append(append(append(s.buf, "data: "...), encode(v)...), "\n\n"...)
}

func (s *stream) event(kind string, fields object) {
	fields["type"] = kind
	s.buf = append(s.buf, "event: "+kind+"\n"...)
	s.data(fields)
}

// deltas writes each piece of the text as a JSON string between before and after.
func (s *stream) deltas(before, after string) {
	for _, piece := range s.pieces() {
		if s.PauseMs > 0 && !wait(s, time.After(time.Duration(s.PauseMs)*time.Millisecond)) {
			return
		}
		s.buf, _ = jsontext.AppendQuote(append(s.buf, before...), piece)
		s.buf = append(append(s.buf, after...), "\n\n"...)
	}
}

// thinksOnly reports whether faults and holds come before the signature.
func (s *stream) thinksOnly() bool { return len(s.pieces()) == 0 && len(s.Calls) == 0 }

// goesOn plays what is scripted to follow the text, and reports whether the stream continues.
func (s *stream) goesOn(keepAlive string, fail func()) bool {
	if s.Hold != "" && !wait(s, s.request.server.gate(s.Hold)) {
		return false
	}
	for s.Stall && wait(s, time.After(50*time.Millisecond)) {
		s.buf = append(s.buf, keepAlive+"\n\n"...)
	}
	if s.Error != "" {
		fail()
	}
	return !s.Stall && s.Error == "" && (!s.Cut || len(s.Calls) > 0)
}

// halves splits arguments between characters, so that a client has to join them.
func halves(args string) []string {
	runes := []rune(args)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
