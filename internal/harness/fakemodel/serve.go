package fakemodel

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"time"
)

// wire is one vendor's format.
type wire interface {
	// parse fills r from its body, and applies the wire's own rules.
	parse(r *Request) error
	overflow(r *Request, window int) string
	failure(status int, message string) any
	stream(s *stream)
}

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for path, w := range map[string]wire{"messages": anthropic{}, "responses": responses{}, "chat/completions": chat{}} {
		serve := func(out http.ResponseWriter, in *http.Request) { s.serve(w, out, in) }
		mux.HandleFunc("POST /{provider}/v1/"+path, serve)
		mux.HandleFunc("POST /v1/"+path, serve)
	}
	s.routeOllama(mux)
	return mux
}

func (s *Server) serve(w wire, out http.ResponseWriter, in *http.Request) {
	body := bytes.NewBuffer(make([]byte, 0, max(in.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(in.Body); err != nil {
		return
	}
	r := &Request{Provider: in.PathValue("provider"), Header: in.Header, Body: body.Bytes(), Remote: in.RemoteAddr, Arrived: time.Now(), server: s}
	reply, id := s.admit(w, r)
	st := &stream{Reply: reply, request: r, id: id, out: out, done: in.Context().Done()}
	defer st.write()
	if reply.RetryAfter != "" {
		out.Header().Set("Retry-After", reply.RetryAfter)
	}
	if reply.Status != 0 {
		out.Header().Set("Content-Type", "application/json")
		out.WriteHeader(reply.Status)
		st.buf = []byte(cmp.Or(reply.Raw, string(encode(w.failure(reply.Status, cmp.Or(reply.Error, http.StatusText(reply.Status)))))))
		return
	}
	out.Header().Set("Content-Type", "text/event-stream")
	if st.buf = []byte(reply.Raw); reply.Raw == "" {
		w.stream(st)
	}
}

// admit records a request and returns its reply, with a string to make ids from.
func (s *Server) admit(w wire, r *Request) (Reply, string) {
	var unchecked, hasTools bool
	var broken error
	if s.locked(func() { unchecked = s.unchecked }); unchecked {
		r.count()
		hasTools = bytes.Contains(r.Body, []byte(`"tools":`))
	} else {
		if broken = w.parse(r); broken == nil {
			broken = r.check()
		}
		r.count()
		hasTools = len(r.Tools) > 0
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	l, otherwise := &s.side, SideText
	if hasTools {
		l, otherwise = &s.main, UnscriptedText
	}
	if unchecked && len(l.requests) > 0 {
		l.requests[len(l.requests)-1].Body = nil
	}
	l.requests = append(l.requests, r)
	close(s.arrival)
	s.arrival = make(chan struct{})
	if s.refuse(w, r, broken); r.Refused != "" {
		return Reply{Status: http.StatusBadRequest, Error: r.Refused}, ""
	}
	s.ids++
	return l.take(r.firstUserText(), otherwise), fmt.Sprint(s.ids)
}

func (s *Server) refuse(w wire, r *Request, broken error) {
	switch {
	case broken != nil:
		r.Refused = broken.Error()
		s.violations = append(s.violations, r.Provider+": "+r.Refused)
	case s.window == 0:
	case r.Provider == "ollama":
		if r.Tokens > s.window {
			s.violations = append(s.violations, fmt.Sprintf("ollama: %d tokens were silently cut to %d", r.Tokens, s.window))
		}
	case r.Tokens+r.MaxTokens > s.window:
		r.Refused = w.overflow(r, s.window)
	}
}
