package model

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
)

var wires = []string{anthropicName, openAIName, compatibleName}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openFake(tb testing.TB, provider string) (*fakemodel.Server, *Client) {
	server := must(fakemodel.Start())
	tb.Cleanup(server.Close)
	return server, must(Open(tb.Context(), config.Default(server.Env(provider)), provider+"/scripted"))
}

var (
	question = strings.Repeat("What does this do? ", 5)
	answer   = strings.Repeat("It \"reads\" the file.\n", 20)
)

func thread(turns int) Request {
	req := Request{System: strings.Repeat("Be careful.\n", 500), CacheKey: "thread"}
	for i := range 15 {
		req.Tools = append(req.Tools, Tool{fmt.Sprint("tool", i), strings.Repeat("Does a thing. ", 40), []byte(`{"type":"object"}`)})
	}
	for range turns {
		req.Messages = append(req.Messages, &Message{Role: User, Text: question}, &Message{Role: Assistant, Text: answer})
	}
	req.Messages = append(req.Messages, &Message{Role: User, Text: question})
	return req
}

// BenchmarkStream times Open and Stream over loopback, the server's share included.
func BenchmarkStream(b *testing.B) {
	for _, deltas := range []int{1, 20_000} {
		for _, provider := range wires {
			b.Run(fmt.Sprintf("deltas=%d/%s", deltas, provider), func(b *testing.B) {
				server, c := openFake(b, provider)
				server.SkipChecks()
				req, reply := thread(0), fakemodel.Reply{Deltas: slices.Repeat([]string{"word "}, deltas)}
				for b.Loop() {
					server.Reset()
					server.Script(reply)
					if got := must(must(Open(b.Context(), c.cfg, c.id)).Stream(b.Context(), req, Observer{})); len(got.Text) != 5*deltas {
						b.Fatalf("got %d bytes", len(got.Text))
					}
				}
			})
		}
	}
}

// BenchmarkBody encodes a thread of 1,000 turns.
func BenchmarkBody(b *testing.B) {
	for _, provider := range wires {
		_, c := openFake(b, provider)
		b.Run("first/"+provider, func(b *testing.B) {
			for b.Loop() {
				c.wire.body(&exchange{Client: c, Request: thread(1000)})
			}
		})
		b.Run("next/"+provider, func(b *testing.B) {
			x := &exchange{Client: c, Request: thread(1000)}
			for b.Loop() {
				c.wire.body(x)
			}
		})
	}
}
