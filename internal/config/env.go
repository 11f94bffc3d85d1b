package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// The project's configuration, relative to the workspace.
const (
	ProjectDir = ".agent-lsp" // Holds config.toml, skills/ and commands/.
	MCPFile    = ".mcp.json"
)

const appName = "agent-lsp"

// Env is a client's environment, as os.Environ returns it. It is never stored.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Lookup returns a variable's value and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Home returns the user's home folder, or "".
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(append(Env{}, e...), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
	})
}

// CommandEnv returns the client's environment without the providers' keys. It
// is never nil, which os/exec would take for the owner's own environment.
func (c *Config) CommandEnv() []string {
	return c.Env.Without(
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
		"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS",
		"OPENROUTER_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "OLLAMA_API_KEY",
	)
}

// DataDir returns the folder that holds every workspace's store.
func DataDir(env Env) (string, error) {
	if dir := env.Get("AGENT_LSP_HOME"); dir != "" {
		abs, err := filepath.Abs(dir)
		if err != nil {
			return "", fmt.Errorf("resolve AGENT_LSP_HOME: %w; set it to an absolute path", err)
		}
		return abs, nil
	}
	if dir := appDir(env, "XDG_DATA_HOME", "LOCALAPPDATA", ".local/share"); dir != "" {
		return dir, nil
	}
	return "", errors.New("there is no home folder to keep data in; set HOME or AGENT_LSP_HOME")
}

// UserDir returns the folder of the user's config.toml, AGENTS.md, skills/ and
// commands/, or "" when the environment names no home.
func UserDir(env Env) string { return appDir(env, "XDG_CONFIG_HOME", "APPDATA", ".config") }

func appDir(env Env, xdg, windows, underHome string) string {
	switch {
	case filepath.IsAbs(env.Get(xdg)):
		return filepath.Join(env.Get(xdg), appName)
	case runtime.GOOS == "windows" && env.Get(windows) != "":
		return filepath.Join(env.Get(windows), appName)
	case env.Home() != "":
		return filepath.Join(env.Home(), underHome, appName)
	}
	return ""
}

// LookPath finds a program as a shell with this environment would, run in dir.
func (e Env) LookPath(name, dir string) (string, error) {
	folders := filepath.SplitList(e.Get("PATH"))
	if filepath.Base(name) != name {
		folders = []string{""}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if found, err := exec.LookPath(path); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("the program %q was not found; install it, or add its folder to PATH", name)
}

// ExpandHome replaces a leading ~/ with the home folder.
func (e Env) ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && e.Home() != "" {
		return filepath.Join(e.Home(), rest)
	}
	return path
}

// Proxy returns the proxy for an address, by HTTPS_PROXY, HTTP_PROXY and NO_PROXY, or nil.
func (e Env) Proxy(address *url.URL) (*url.URL, error) {
	get := func(name string) string { return cmp.Or(e.Get(name), e.Get(strings.ToLower(name))) }
	settings := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	return settings.ProxyFunc()(address)
}

// Transport returns a new HTTP transport that goes through e's proxies, not this process's.
func (e Env) Transport() *http.Transport {
	return &http.Transport{
		Proxy:             func(req *http.Request) (*url.URL, error) { return e.Proxy(req.URL) },
		ForceAttemptHTTP2: true,
		IdleConnTimeout:   time.Minute,
	}
}
