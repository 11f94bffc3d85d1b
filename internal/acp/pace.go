package acp

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	syncMethod = "_agent-lsp/sync"
	// How many updates may be sent before the client must have caught up.
	maxUnconfirmed = 500
	// All that a client which ignores unknown requests is ever waited for.
	probePatience = 20 * time.Millisecond
)

// A pacer keeps a replay from running far ahead of the client. One built on the
// Go SDK reads whatever comes, and hangs up once 1,024 updates wait for its
// handler. But it answers a request only after the updates before it, so the
// "method not found" that an unknown request earns says that it has caught up.
type pacer struct {
	peer *sdk.AgentSideConnection
	out  *output

	probed  sync.Once
	answers atomic.Bool

	mu        sync.Mutex // Held while waiting, which holds up every session's replay.
	confirmed int64
}

// probe finds out whether the client answers. It comes before a long replay,
// since behind many updates a slow client would look like a silent one.
func (p *pacer) probe() {
	p.probed.Do(func() {
		answered := make(chan struct{})
		go func() {
			p.sync(context.Background())
			p.answers.Store(true)
			close(answered)
		}()
		select {
		case <-answered:
		case <-time.After(probePatience):
		}
	})
}

// wait returns when the client has room for more.
func (p *pacer) wait(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sent := p.out.updates.Load(); sent-p.confirmed >= maxUnconfirmed && p.answers.Load() {
		p.sync(ctx)
		p.confirmed = sent
	}
}

// sync returns on any answer, or when the connection or ctx ends.
func (p *pacer) sync(ctx context.Context) { _, _ = p.peer.CallExtension(ctx, syncMethod, struct{}{}) }
