package model

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

const (
	maxErrorBody = 1 << 20
	// usageWait is how long usage may lag behind the end of a reply.
	usageWait = 5 * time.Second
	// closeWait is how long to wait for the body to end, which lets the connection be used again.
	closeWait = 50 * time.Millisecond
)

// attempt sends the request once.
func (x *exchange) attempt(ctx context.Context, a *assembly) *fault {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	body := x.wire.body(x)
	watchdog := time.AfterFunc(x.stall, func() { cancel(errStalled) })
	defer watchdog.Stop()

	var f *fault
	res, err := x.send(ctx, http.MethodPost, x.wire.path(), x.key, body)
	if err != nil {
		f = networkFault(err)
	} else {
		f = x.receive(res, a, watchdog)
		_ = res.Body.Close()
	}
	if f != nil && errors.Is(context.Cause(ctx), errStalled) {
		return &fault{kind: errStalled, message: "no progress for " + x.stall.String()}
	}
	return f
}

func (x *exchange) receive(res *http.Response, a *assembly, watchdog *time.Timer) *fault {
	body := bufio.NewReader(res.Body)
	if first, _ := body.Peek(1); res.StatusCode >= http.StatusMultipleChoices || bytes.ContainsAny(first, "{[<") {
		data, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		return refusal(res.StatusCode, res.Header, data)
	}
	f := assemble(body, x.wire.reader(a), a, func() {
		if a.finished {
			watchdog.Reset(min(usageWait, x.stall))
		} else {
			watchdog.Reset(x.stall)
		}
	})
	if f == nil {
		watchdog.Reset(closeWait)
		_, _ = io.Copy(io.Discard, body)
	}
	return f
}

// assemble feeds a stream's events to read until the reply is whole. It calls
// progress after each event that added to the reply.
func assemble(body io.Reader, read eventReader, a *assembly, progress func()) *fault {
	// The blank line ends a last event that the server left open.
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(io.MultiReader(body, strings.NewReader("\n\n")))})
	for !a.closed && events.Next() {
		data, before := bytes.TrimSpace(events.Event().Data), a.size
		if string(data) == "[DONE]" {
			return nil
		}
		if len(data) == 0 {
			continue
		}
		if f := read(data); f != nil {
			return f
		}
		if a.size > maxReplySize || len(a.parts) > maxReplyParts {
			return &fault{kind: errTooLarge, message: "the reply is over 64 MiB or 512 parts"}
		}
		if a.size != before {
			progress()
		}
	}
	switch err := events.Err(); {
	case a.finished:
		return nil
	case errors.Is(err, bufio.ErrTooLong):
		return &fault{kind: errTooLarge, message: "one line of the stream is over 32 MiB"}
	case err != nil:
		return networkFault(err)
	}
	return &fault{kind: errPassing, message: "the stream ended before the reply did"}
}
