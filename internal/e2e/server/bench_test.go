package server

import (
	"os"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
)

// BenchmarkStart times from spawning the editor's process until a thread is ready.
func BenchmarkStart(b *testing.B) {
	for _, c := range []struct {
		name  string
		reset func(*harness.Project)
	}{
		{"new store", func(p *harness.Project) { p.Stop(); _ = os.RemoveAll(p.DataDir) }},
		{"no owner", (*harness.Project).Stop},
		{"owner running", func(*harness.Project) {}},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := harness.New(b)
			p.Editor().Thread()
			for b.Loop() {
				b.StopTimer()
				c.reset(p)
				b.StartTimer()
				w := connect(p)
				if w.call("thread/create", "{}").Result == nil {
					b.Fatal("no thread")
				}
				w.Close()
			}
		})
	}
}

// BenchmarkRoundTrip times a request that does no work, through the relay and back.
func BenchmarkRoundTrip(b *testing.B) {
	w := connect(harness.New(b))
	for b.Loop() {
		w.expectServing()
	}
}
