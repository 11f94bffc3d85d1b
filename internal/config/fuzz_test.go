package config

import (
	"os"
	"path/filepath"
	"testing"
)

func FuzzUntrustedFileIsRefusedOrWidensNothing(f *testing.F) {
	for _, seed := range []string{
		"mode = 'full'\nlimits = { steps = 9999 }", "[permissions]\nallow = ['shell']\ndeny = [1]", "[[limits]]\nx.y = [{ a = 1 }]",
		"[providers.openai]\nbase_url = 'http://a'", "mcp_servers.a.command = 'x'", "models.'openai/a'.window = 1e3", "\u00a0",
		`{"mcpServers": {"a": {"command": "x", "args": ["y"], "env": {"A": 1}}, "b": null}}`, `[]`,
	} {
		f.Add([]byte(seed))
	}
	root := f.TempDir()
	if err := os.Mkdir(filepath.Join(root, ProjectDir), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, name := range []string{MCPFile, filepath.Join(ProjectDir, "config.toml")} {
			if err := os.WriteFile(filepath.Join(root, name), text, 0o600); err != nil {
				t.Fatal(err)
			}
			c, err := Load(root, nil, nil)
			if err == nil && (len(c.MCP)+len(c.Providers)+len(c.Permissions.Allow) > 0 || c.Mode != "ask" && c.Mode != "plan" || c.Limits.Steps > Default(nil).Limits.Steps) {
				t.Errorf("%s gave %+v", name, c)
			}
			_ = os.Remove(filepath.Join(root, name))
		}
	})
}
