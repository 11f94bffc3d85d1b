package rpc

import (
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// With this much unsent, transient frames are dropped.
	lossyBacklog = 8 << 20
	// With this much unsent, the peer is disconnected.
	maxBacklog = 64 << 20
	// How long a closing outbox waits for the peer to take what is left.
	flushTimeout = 5 * time.Second
	// Write buffers up to this size are used again.
	spareSize = 256 << 10
)

// ErrClosed reports a connection that has ended.
var ErrClosed = errors.New("the connection has ended")

var errSlowPeer = errors.New("disconnected with over 64 MiB of messages unread; connect again and read the threads anew")

// An outbox writes frames in order without ever blocking their sender. Frames
// that arrive during a write go out together in the next one.
type outbox struct {
	out  io.WriteCloser
	done chan struct{} // Closed once out is.

	mu      sync.Mutex
	wake    sync.Cond
	pending []byte
	closing bool
	err     error // Why frames were lost.
}

func newOutbox(out io.WriteCloser) *outbox {
	o := &outbox{out: out, done: make(chan struct{})}
	o.wake.L = &o.mu
	go o.run()
	return o
}

func (o *outbox) post(f Frame) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.closing:
		return ErrClosed
	case f.transient && len(o.pending) > lossyBacklog:
		return nil
	case len(o.pending) > maxBacklog:
		o.abandon(errSlowPeer)
		return errSlowPeer
	}
	o.pending = AppendFrame(o.pending, f.body)
	o.wake.Signal()
	return nil
}

func (o *outbox) run() {
	defer close(o.done)
	for batch := o.take(nil); len(batch) > 0; batch = o.take(batch) {
		if _, err := o.out.Write(batch); err != nil {
			o.fail(err)
		}
	}
	_ = o.out.Close()
}

// take waits for frames, and returns none once the outbox is closed and empty.
func (o *outbox) take(spare []byte) []byte {
	if cap(spare) > spareSize {
		spare = nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) == 0 && !o.closing {
		o.wake.Wait()
	}
	batch := o.pending
	o.pending = spare[:0]
	return batch
}

// close refuses further frames, and closes out once the others are written.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closing {
		return
	}
	o.closing = true
	o.wake.Signal()
	go func() {
		select {
		case <-o.done:
		case <-time.After(flushTimeout):
			o.fail(ErrClosed)
		}
	}()
}

func (o *outbox) fail(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.abandon(err)
}

// abandon drops what is unsent and interrupts a write. The caller holds mu.
func (o *outbox) abandon(err error) {
	if o.err != nil {
		return
	}
	o.err, o.pending, o.closing = err, nil, true
	o.wake.Signal()
	go o.out.Close() //nolint:errcheck // The write has failed already.
}

func (o *outbox) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}
