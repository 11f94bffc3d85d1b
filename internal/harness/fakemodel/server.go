// Package fakemodel is a scripted model server on loopback. It speaks Anthropic
// Messages, OpenAI Responses and Chat Completions, and refuses what the real
// servers refuse.
//
// A request that offers tools takes the next reply given to Script. Any other
// is a side request, such as a title or a summary, and takes one given to
// ScriptSide.
package fakemodel

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// What a request gets when no reply is scripted for it.
const (
	UnscriptedText = "unscripted"
	SideText       = "Scripted side reply"
)

// Server is a running fake. Its methods may be called from any goroutine.
type Server struct {
	URL  string
	Mux  *http.ServeMux // For further routes.
	http *http.Server

	mu         sync.Mutex
	main, side lane
	violations []string
	gates      map[string]chan struct{}
	arrival    chan struct{} // Closed and replaced at each request.
	window     int
	unchecked  bool
	ids        int
}

type lane struct {
	replies  []Reply
	requests []*Request
}

// Start listens on a free port.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), gates: map[string]chan struct{}{}, arrival: make(chan struct{})}
	s.Mux = s.routes()
	s.http = &http.Server{Handler: s.Mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close drops every connection.
func (s *Server) Close() { _ = s.http.Close() }

// Env returns the variables that make agent-lsp use this server as the given
// provider, with the model "scripted". A provider's key is "dummy-<provider>-key".
func (s *Server) Env(provider string) []string {
	env := []string{"AGENT_LSP_MODEL=" + provider + "/scripted"}
	base, key := s.URL+"/"+provider, "dummy-"+provider+"-key"
	switch provider {
	case "anthropic":
		return append(env, "ANTHROPIC_BASE_URL="+base, "ANTHROPIC_API_KEY="+key)
	case "ollama":
		return append(env, "OLLAMA_HOST="+base)
	}
	prefix := strings.ToUpper(strings.TrimSuffix(provider, "-compatible"))
	return append(env, prefix+"_BASE_URL="+base+"/v1", prefix+"_API_KEY="+key)
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Script appends replies for requests that offer tools.
func (s *Server) Script(replies ...Reply) {
	s.locked(func() { s.main.replies = append(s.main.replies, replies...) })
}

// ScriptSide appends replies for side requests.
func (s *Server) ScriptSide(replies ...Reply) {
	s.locked(func() { s.side.replies = append(s.side.replies, replies...) })
}

// SetWindow makes requests overflow past this many tokens, their max_tokens
// included, with each vendor's own error. Ollama says nothing, and so an
// overflow there is a violation. Zero lifts the limit.
func (s *Server) SetWindow(tokens int) { s.locked(func() { s.window = tokens }) }

// SkipChecks is for benchmarks: from now on bodies are not parsed and only the latest
// is kept, When is ignored, and a Request holds little but its times.
func (s *Server) SkipChecks() { s.locked(func() { s.unchecked = true }) }

// Reset forgets requests and unused replies, and closes the gates that were opened.
func (s *Server) Reset() {
	s.locked(func() {
		s.main, s.side = lane{}, lane{}
		for name, gate := range s.gates {
			if isOpen(gate) {
				delete(s.gates, name)
			}
		}
	})
}

// Release opens a gate, for streams that wait at it and those yet to come.
func (s *Server) Release(name string) {
	gate := s.gate(name)
	s.locked(func() {
		if !isOpen(gate) {
			close(gate)
		}
	})
}

func isOpen(gate chan struct{}) bool {
	select {
	case <-gate:
		return true
	default:
		return false
	}
}

func (s *Server) gate(name string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gates[name] == nil {
		s.gates[name] = make(chan struct{})
	}
	return s.gates[name]
}

// Requests returns the requests that offered tools, in order of arrival.
func (s *Server) Requests() []Request { return s.snapshot(&s.main) }

// SideRequests returns the others.
func (s *Server) SideRequests() []Request { return s.snapshot(&s.side) }

func (s *Server) snapshot(l *lane) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]Request, len(l.requests))
	for i, r := range l.requests {
		all[i] = *r
	}
	return all
}

// Await returns the nth request that offered tools, counted from 1, once it has arrived.
func (s *Server) Await(ctx context.Context, n int) (Request, error) { return s.await(ctx, &s.main, n) }

// AwaitSide is Await for side requests.
func (s *Server) AwaitSide(ctx context.Context, n int) (Request, error) {
	return s.await(ctx, &s.side, n)
}

func (s *Server) await(ctx context.Context, l *lane, n int) (Request, error) {
	for {
		s.mu.Lock()
		count, arrival := len(l.requests), s.arrival
		if count >= n {
			defer s.mu.Unlock()
			return *l.requests[n-1], nil
		}
		s.mu.Unlock()
		select {
		case <-arrival:
		case <-ctx.Done():
			return Request{}, fmt.Errorf("the model got %d of %d requests: %w", count, n, ctx.Err())
		}
	}
}

// Violations lists the rules that requests broke.
func (s *Server) Violations() (all []string) {
	s.locked(func() { all = slices.Clone(s.violations) })
	return all
}

// take removes and returns the reply that is due.
func (l *lane) take(first, otherwise string) Reply {
	i := -1
	if first != "" {
		i = slices.IndexFunc(l.replies, func(r Reply) bool { return r.When != "" && strings.Contains(first, r.When) })
	}
	if i < 0 {
		i = slices.IndexFunc(l.replies, func(r Reply) bool { return r.When == "" })
	}
	if i < 0 {
		return Say(otherwise)
	}
	reply := l.replies[i]
	l.replies = slices.Delete(l.replies, i, i+1)
	return reply
}
