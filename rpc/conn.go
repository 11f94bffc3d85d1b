package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
)

// Conn is either end of a connection. It is safe for concurrent use.
type Conn struct {
	jsonrpc2.Conn
	stream *Stream
	mux    *Mux

	ctx context.Context // The parent of handlers' contexts, since jsonrpc2 pools its own.
	end context.CancelFunc

	mu      sync.Mutex
	running map[*call]bool
}

// call is a request whose handler has left the read loop.
type call struct {
	id       jsonrpc2.ID
	cancel   context.CancelFunc
	answered <-chan struct{}
}

// NewConn prepares a connection over transport. It reads nothing before Start.
func NewConn(transport io.ReadWriteCloser, mux *Mux) *Conn {
	c := &Conn{stream: NewStream(transport), mux: mux, running: map[*call]bool{}}
	c.ctx, c.end = context.WithCancel(context.Background())
	c.Conn = jsonrpc2.NewConn(connStream{c.stream, c}, jsonrpc2.WithCodec(codec{}))
	return c
}

// Start begins to read messages.
func (c *Conn) Start() { c.Go(context.Background(), c.handle) }

// connStream lets handlers answer before jsonrpc2 learns that the input has
// ended, from when it writes nothing.
type connStream struct {
	*Stream
	conn *Conn
}

func (s connStream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	msg, n, err := s.Stream.Read(ctx)
	if err != nil {
		s.conn.Hangup()
	}
	return msg, n, err
}

func (c *Conn) handle(reqCtx context.Context, req *jsonrpc2.Request) (any, error) {
	id, method, isCall := req.ID(), strings.Clone(req.Method()), req.IsCall()
	if method == cancelRequest && !isCall {
		c.cancel(req.Params())
		return nil, nil
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	result, err := c.mux.serve(ctx, method, isCall, req.Params(), func() {
		c.track(reqCtx, &call{id, cancel, reqCtx.Done()})
		jsonrpc2.Async(reqCtx)
	})
	if err != nil && isCall { // jsonrpc2 ends the connection on a notification's error.
		return nil, toWire(err)
	}
	return result, nil
}

// track keeps a call until jsonrpc2 ends its context, which it does after answering.
func (c *Conn) track(reqCtx context.Context, call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running[call] = true
	context.AfterFunc(reqCtx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.running, call)
	})
}

func (c *Conn) calls() []*call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.running))
}

type cancelParams struct {
	ID any `json:"id"`
}

func (c *Conn) cancel(raw []byte) {
	var id jsonrpc2.ID
	params, _ := unmarshalParams[cancelParams](raw)
	switch value := params.ID.(type) {
	case string:
		id = jsonrpc2.NewStringID(value)
	case float64:
		id = jsonrpc2.NewNumberID(int64(value))
	}
	for _, call := range c.calls() {
		if call.id == id {
			call.cancel()
		}
	}
}

// Call sends a request and waits for its answer. If ctx ends first, the peer is
// sent $/cancelRequest. If the connection does, the error is ErrClosed.
func (c *Conn) Call(ctx context.Context, method string, params, result any) (jsonrpc2.ID, error) {
	id, err := c.Conn.Call(ctx, method, params, result)
	_, answered := errors.AsType[*jsonrpc2.Error](err)
	switch {
	case err == nil || answered:
	case ctx.Err() != nil:
		number, _ := id.Number()
		c.Send(cancelRequest, cancelParams{number})
	case c.ctx.Err() != nil && !errors.Is(err, ErrClosed):
		err = fmt.Errorf("%s: %w: %w", method, ErrClosed, err)
	}
	return id, err
}

// Send is the connection's Sink.
func (c *Conn) Send(method string, params any) {
	frame, err := Encode(method, params)
	if err != nil {
		c.stream.out.fail(err) // The peer must not carry on without it.
		return
	}
	c.Post(frame)
}

// Post queues a notification. A peer that falls behind misses turn/delta, and
// one that falls much further is disconnected.
func (c *Conn) Post(f Frame) { _ = c.stream.out.post(f) }

// Context ends when the connection starts to.
func (c *Conn) Context() context.Context { return c.ctx }

// Hangup starts to end the connection. Unlike Close, a handler may call it.
func (c *Conn) Hangup() {
	deadline := time.After(c.mux.Linger)
linger:
	for _, call := range c.calls() {
		select {
		case <-call.answered:
		case <-c.ctx.Done():
		case <-deadline:
			break linger
		}
	}
	c.end()
	c.stream.out.close()
}

// Wait returns once the connection has ended, its handlers have returned and
// the transport is closed. Its error says why messages were lost, if any were.
func (c *Conn) Wait() error {
	<-c.Done()
	<-c.stream.out.done
	return c.stream.out.failure()
}

// Close sends what is queued, ends the connection and waits for its handlers.
func (c *Conn) Close() error {
	c.Hangup()
	_ = c.Wait() // A peer that has gone is no failure to close.
	return nil
}
