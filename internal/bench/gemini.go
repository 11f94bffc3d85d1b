//go:build linux

package main

import (
	"net/http"
	"path/filepath"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
)

func gemini(script string) entrant {
	return entrant{
		name: "gemini-cli", peer: true, connect: connectACP, render: renderGemini,
		command: func(s *site) (args, env []string) {
			write(filepath.Join(s.home, ".gemini", "settings.json"), encode(object{
				"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
				"model":     object{"disableLoopDetection": true},
				"privacy":   object{"usageStatisticsEnabled": false},
				"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
				"telemetry": object{"enabled": false},
			}))
			// env finds the node that is installed beside the peers, if there is one.
			return []string{"env", "node", script, "--acp", "--yolo", "--model", "gemini-2.5-pro"}, []string{
				"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + s.model.URL, "GEMINI_CLI_NO_RELAUNCH=true", "GEMINI_CLI_TRUST_WORKSPACE=true",
			}
		},
		tools: tools{
			read: func(path string) fakemodel.Reply { return fakemodel.Use("read_file", object{"file_path": path}) },
			edit: func(path, from, to string) fakemodel.Reply {
				return fakemodel.Use("replace", object{"file_path": path, "old_string": from, "new_string": to, "instruction": "an edit"})
			},
			shell: func(command string) fakemodel.Reply {
				return fakemodel.Use("run_shell_command", object{"command": command})
			},
		},
	}
}

// routeGemini has Gemini's own wire take scripted replies. They are sent raw, so any route will do.
func routeGemini(model *fakemodel.Server) {
	model.Mux.HandleFunc("POST /v1beta/models/gemini-2.5-pro:streamGenerateContent", func(out http.ResponseWriter, in *http.Request) {
		in.URL.Path = "/v1/messages"
		model.Mux.ServeHTTP(out, in)
	})
}

func renderGemini(reply fakemodel.Reply) fakemodel.Reply {
	var parts []object
	for _, text := range append(reply.Deltas, reply.Text) {
		if text != "" {
			parts = append(parts, object{"text": text})
		}
	}
	for _, call := range reply.Calls {
		parts = append(parts, object{"functionCall": call})
	}
	var stream strings.Builder
	for i, part := range parts {
		candidate := object{"content": object{"role": "model", "parts": []object{part}}}
		chunk := object{"candidates": []object{candidate}}
		if i == len(parts)-1 {
			candidate["finishReason"] = "STOP"
			chunk["usageMetadata"] = object{"promptTokenCount": reply.Usage.Input, "candidatesTokenCount": reply.Usage.Output}
		}
		stream.WriteString("data: " + encode(chunk) + "\n\n")
	}
	return fakemodel.Reply{Raw: stream.String()}
}
