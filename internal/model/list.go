package model

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// List returns the default model, the configured ones, those that Ollama has
// (if the user has pointed to it), and the catalogue. Available ones come first.
func List(ctx context.Context, cfg *config.Config) rpc.ModelListResult {
	result := rpc.ModelListResult{Default: Choose(cfg)}
	ids := slices.Concat([]string{result.Default, cfg.SmallModel}, slices.Sorted(maps.Keys(cfg.Models)), ollamaModels(ctx, cfg))
	for _, p := range providers {
		ids = append(ids, p.name+"/"+p.model, p.name+"/"+p.small)
	}
	for id := range rows() {
		if isSnapshot := strings.Contains(id, "-202"); !isSnapshot {
			ids = append(ids, id)
		}
	}
	var others []rpc.Model
	for i, id := range ids {
		p, _, err := split(id)
		if err != nil || slices.Contains(ids[:i], id) {
			continue
		}
		m := describe(cfg, p, id).model(id)
		if m.Available = p.hasKey(cfg) && !p.local || p.local && p.address(cfg) != ""; m.Available {
			result.Models = append(result.Models, m)
		} else {
			others = append(others, m)
		}
	}
	result.Models = append(result.Models, others...)
	return result
}
