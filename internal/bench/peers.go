//go:build linux

package main

import (
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
)

// agents returns agent-lsp and the installed peers. Each peer is set up for its best
// figures: no approvals, sandbox, snapshots, plugins, language servers or titles.
func (b *bench) agents() []entrant {
	all := ours()
	for _, peer := range []struct {
		program string // A pattern, below node_modules.
		entrant func(program string) entrant
	}{
		{"@openai/codex-*/vendor/*/bin/codex", codex},
		{"@google/gemini-cli/bundle/gemini.js", gemini},
		{"opencode-linux-*/bin/opencode", openCode},
	} {
		if found := must(filepath.Glob(filepath.Join(b.peers, "node_modules", peer.program))); b.peers != "" && len(found) > 0 {
			// The shortest name is the build for the usual processor and C library.
			all = append(all, peer.entrant(slices.MinFunc(found, func(a, b string) int { return len(a) - len(b) })))
		}
	}
	expect(b.peers == "" || len(all) > len(ours()), "%s holds no peer; install them as docs/performance.md says", b.peers)
	return all
}

func encode(value any) string { return string(must(json.Marshal(value))) }

func openCode(program string) entrant {
	return entrant{
		name: "opencode", peer: true, connect: connectACP,
		command: func(s *site) (args, env []string) {
			env = append(env, "OPENCODE_CONFIG_CONTENT="+encode(object{
				"model": "bench/scripted", "enabled_providers": []string{"bench"},
				"provider": object{"bench": object{
					"npm": "@ai-sdk/openai-compatible", "models": object{"scripted": object{}},
					"options": object{"baseURL": s.model.URL + "/v1", "apiKey": "dummy"},
				}},
				"permission": "allow", "share": "disabled", "agent": object{"title": object{"disable": true}},
				"autoupdate": false, "formatter": false, "lsp": false, "snapshot": false,
			}))
			for _, feature := range []string{"AUTOUPDATE", "CLAUDE_CODE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"} {
				env = append(env, "OPENCODE_DISABLE_"+feature+"=1")
			}
			return []string{program, "acp", "--pure"}, env
		},
		tools: tools{
			read: func(path string) fakemodel.Reply { return fakemodel.Use("read", object{"filePath": path}) },
			edit: func(path, from, to string) fakemodel.Reply {
				return fakemodel.Use("edit", object{"filePath": path, "oldString": from, "newString": to})
			},
			shell: func(command string) fakemodel.Reply {
				return fakemodel.Use("bash", object{"command": command, "description": "a command"})
			},
		},
	}
}
