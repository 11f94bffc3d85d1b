package model

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestLocalModelsMayStallForLonger(t *testing.T) {
	cfg := config.Default(config.Env{"ANTHROPIC_API_KEY=dummy", "OPENAI_BASE_URL=http://127.0.0.1:1"})
	for id, minutes := range map[string]float64{"anthropic/a": 5, "ollama/a": 15, "openai-compatible/a": 15} {
		if c, err := newClient(cfg, id); err != nil || c.stall.Minutes() != minutes {
			t.Errorf("%s: %+v, %v", id, c, err)
		}
	}
}

func TestLimitOfAReply(t *testing.T) {
	mib := strings.Repeat("x", 1<<20)
	for mibs, fits := range map[int]bool{63: true, 10_000: false} {
		a := &assembly{}
		f := assemble(strings.NewReader(strings.Repeat(sse("more"), mibs)+sse("[DONE]")), func([]byte) *fault {
			a.addText(0, mib)
			return nil
		}, a, func() {})
		if fits != (f == nil) || !fits && (!errors.Is(f.kind, errTooLarge) || a.text.Len() > 65<<20) {
			t.Errorf("%d MiB: %+v, after %d bytes", mibs, f, a.text.Len())
		}
	}
}

func TestLimitOfAnImagesBytes(t *testing.T) {
	var small bytes.Buffer
	if err := png.Encode(&small, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	padded := make([]byte, 64<<20)
	copy(padded, small.Bytes())
	if img, err := CheckImage(padded[:32<<20]); err != nil || len(img.Data) > 3_750_000 {
		t.Errorf("at the limit: %d bytes, %v", len(img.Data), err)
	}
	if _, err := CheckImage(padded); rpc.CodeOf(err) != rpc.CodeTooLarge {
		t.Errorf("past the limit: %v", err)
	}
}
