package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxRetries = 5
	// fewRetries is for faults that seldom pass: nothing listens, or the stream stalls.
	fewRetries = 2
	firstWait  = 500 * time.Millisecond
	// longestWait is the longest Retry-After that a turn sits through.
	longestWait = time.Minute
)

// exchange is a request and its attempts.
type exchange struct {
	*Client
	Request
	limit           int // Output tokens, or 0 for the server's own limit.
	key             string
	rekeyed, shrunk bool
	warning         string
}

// Stream sends a request and returns the reply, trying again after faults that
// may pass. With an error, the Reply holds the text and reasoning that had streamed.
func (c *Client) Stream(ctx context.Context, req Request, obs Observer) (Reply, error) {
	key, err := c.key(ctx, "")
	if err != nil {
		return Reply{}, err
	}
	x := &exchange{Client: c, Request: req, limit: c.outputLimit(&req), key: key}
	x.Effort = c.entry.effort(req.Effort)
	for retries := 0; ; {
		a := &assembly{onDelta: obs.Delta}
		f := x.attempt(ctx, a)
		if f == nil {
			return x.reply(a), nil
		}
		partial := Reply{Text: a.text.String(), Reasoning: a.reasoning.String()}
		if ctx.Err() != nil {
			return partial, ctx.Err()
		}
		var wait time.Duration
		switch {
		case x.mend(ctx, f):
			if a.size == 0 {
				continue
			}
		case retries >= f.retries():
			return partial, x.explain(f)
		default:
			wait = f.wait + rand.N(firstWait/2)
			if backoff := firstWait << retries; f.wait == 0 {
				wait = backoff/2 + rand.N(backoff/2)
			}
		}
		if retries++; obs.Retry != nil {
			obs.Retry(retries, wait, x.reason(f))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

// mend changes the request to suit a refusal, and reports whether it is worth
// sending again. Each change can be made only once.
func (x *exchange) mend(ctx context.Context, f *fault) bool {
	switch {
	case errors.Is(f.kind, ErrOverflow):
		return x.shrink(f)
	case f.status == http.StatusUnauthorized && !x.rekeyed:
		stale := x.key
		if key, err := x.Client.key(ctx, stale); err == nil {
			x.key, x.rekeyed = key, true
		}
		return x.key != stale
	case f.mentions("image", "multimodal", "vision") && (f.invalid() || f.mentions("not supported")) && x.omit(omitImages):
		x.warning = "Images were left out of the request, because " + x.reason(f)
		return true
	case !f.invalid():
		return false
	case f.mentions("reasoning.summary", "reasoning summaries"):
		return !x.learned.noSummaries.Swap(true)
	}
	return f.mentions("signature", "thinking", "reasoning", "encrypted", "extra_content") && x.omit(omitState)
}

// shrink learns the window from an overflow, and lowers the output limit if that alone was too much.
func (x *exchange) shrink(f *fault) bool {
	window, input := overflowSizes(f.body)
	if window == 0 {
		return false
	}
	x.learned.window.Store(&servedWindow{window, time.Now().Add(servedWindowLife)})
	room := window - input
	if x.shrunk || input == 0 || room < leastOutput || room >= x.limit {
		return false
	}
	x.limit, x.shrunk = room, true
	return true
}

func (x *exchange) reply(a *assembly) Reply {
	r := a.reply(x.issuer)
	if !plausible(r.Usage) {
		r.Usage = rpc.Usage{} // As if none was reported, so that it is estimated.
	}
	if r.Usage.Cost == 0 {
		r.Usage = x.Priced(r.Usage)
	}
	if len(r.Calls) == 0 && isCallAsText(r.Text, x.Tools) {
		r.Warning = "The model wrote a tool call as text, so nothing ran. Turn on the server's tool parser " +
			"(llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or choose a model that supports tools."
	}
	r.Warning = strings.TrimSpace(x.warning + "\n" + r.Warning)
	return r
}

func plausible(u rpc.Usage) bool {
	const mostTokens = 100_000_000
	counts := []int{u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens}
	return u.Cost >= 0 && slices.Min(counts) >= 0 && slices.Max(counts) <= mostTokens
}
