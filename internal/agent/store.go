package agent

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxContent keeps an answer of content/read inside a frame.
const maxContent = 24 << 20

// ContentRead answers content/read.
func (a *Agent) ContentRead(_ context.Context, _ Client, p rpc.ContentParams) (rpc.ContentResult, error) {
	data, err := a.content(p.Hash)
	if err != nil {
		return rpc.ContentResult{}, err
	}
	if len(data) > maxContent {
		return rpc.ContentResult{}, rpc.Errorf(rpc.CodeTooLarge, "the content has %d MiB and at most %d can be shown; rewind the file to get it back", len(data)>>20, maxContent>>20)
	}
	if text, ok := workspace.Decode(data); ok {
		return rpc.ContentResult{Text: text}, nil
	}
	return rpc.ContentResult{Data: base64.StdEncoding.EncodeToString(data)}, nil
}

func (a *Agent) content(hash string) ([]byte, error) {
	sum, err := kv.ParseHash(hash)
	if err != nil {
		return nil, err
	}
	return a.files.Content(sum)
}

// StoreGC answers store/gc.
func (a *Agent) StoreGC(ctx context.Context, c Client, _ rpc.Empty) (rpc.GCResult, error) {
	cfg, err := a.config(c)
	if err != nil {
		return rpc.GCResult{}, err
	}
	return a.files.Collect(ctx, cfg.Checkpoints, a.journal.Blobs)
}

// collectLater collects garbage after a turn, if that is due and not already under way.
func (a *Agent) collectLater(cfg *config.Config) {
	a.chore("collect garbage", func(ctx context.Context) (err error) {
		if a.collecting.CompareAndSwap(false, true) {
			defer a.collecting.Store(false)
			if a.files.CollectDue(cfg.Checkpoints) {
				_, err = a.files.Collect(ctx, cfg.Checkpoints, a.journal.Blobs)
			}
		}
		return err
	})
}

// StoreCheck answers store/check.
func (a *Agent) StoreCheck(context.Context, Client, rpc.Empty) (rpc.CheckResult, error) {
	result, err := a.journal.Check()
	err = errors.Join(err, a.files.Check(func(problem string) { result.Problems = append(result.Problems, problem) }))
	if rpc.CodeOf(err) == rpc.CodeCorrupt {
		result.Problems, err = append(result.Problems, err.Error()), nil
	}
	return result, err
}
