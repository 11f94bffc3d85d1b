// Package handlers serves the protocol to any number of clients of one workspace.
//
// A connection's notifications, document sync among them, take effect on its
// read loop, in order. Its requests run beside each other, except as order.go says.
package handlers

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/agent-lsp/agent-lsp/internal/agent"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// ErrStopping ends the connections of a server that is closing.
var ErrStopping = errors.New("this workspace's agent-lsp process was stopped; start the client again")

// Server is a workspace's agent and the clients connected to it.
type Server struct {
	agent     *agent.Agent
	workspace *workspace.Workspace
	log       zerolog.Logger
	version   string
	dataDir   string

	progressID atomic.Int64
	closing    atomic.Bool
	serving    sync.WaitGroup

	mu    sync.Mutex // Held across a broadcast, so that all clients see one order.
	conns map[*conn]bool
}

// Open opens the agent, with its notifications and progress going to the
// clients. opts.Notify hears each notification before they do.
func Open(opts agent.Options) (_ *Server, err error) {
	s := &Server{workspace: opts.Workspace, log: opts.Log, version: opts.Version, dataDir: opts.DataDir, conns: map[*conn]bool{}}
	observe := opts.Notify
	opts.Progress = s.progress
	opts.Notify = func(method string, params any) {
		observe(method, params)
		s.broadcast(method, params)
	}
	s.agent, err = agent.Open(opts)
	return s, err
}

// Busy reports whether a turn or a background job is at work.
func (s *Server) Busy() bool { return s.agent.Busy() }

// Serve serves a client with the environment env until it leaves, and closes
// transport. It returns nil if the client's process should end with success.
func (s *Server) Serve(transport io.ReadWriteCloser, env config.Env) error {
	c := newConn(s, transport, env)
	admitted := s.add(c)
	c.rpc.Start()
	if !admitted {
		_ = c.rpc.Close()
		return ErrStopping
	}
	defer s.remove(c)
	err := c.wait()
	if s.closing.Load() {
		return ErrStopping
	}
	return err
}

func (s *Server) add(c *conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Load() {
		return false
	}
	s.conns[c] = true
	s.serving.Add(1)
	return true
}

func (s *Server) remove(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	s.serving.Done()
}

func (s *Server) connections() []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.conns))
}

// Close refuses new requests and closes the agent, cancelling what still runs
// when ctx ends. Clients hear how their turns ended before they are disconnected.
func (s *Server) Close(ctx context.Context) {
	s.closing.Store(true)
	s.agent.Close(ctx)
	for _, c := range s.connections() {
		go c.rpc.Hangup()
	}
	s.serving.Wait()
}

// broadcast is the agent's Sink. It encodes a notification once for all clients.
func (s *Server) broadcast(method string, params any) {
	frame, err := rpc.Encode(method, params)
	if err != nil {
		s.log.Error().Err(err).Send()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		switch {
		case !c.in(running):
		case c.caps.Experimental.Agent == nil:
			if method != string(rpc.TurnDelta) {
				c.plain.wakeFollowers()
			}
		case err != nil:
			go c.rpc.Hangup() // It must not carry on as if it had missed nothing.
		default:
			c.rpc.Post(frame)
		}
	}
}
