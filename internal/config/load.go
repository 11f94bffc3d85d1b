package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// Load returns the settings for a client with this environment: the defaults,
// then the user's file, the project's files and the environment, each over the
// last. Project settings that need trust count only if trusted accepts the hash
// of the project's files; a nil trusted accepts none. Nothing is cached, so a
// call is also a reload.
func Load(root string, env Env, trusted func(hash string) bool) (*Config, error) {
	c := Default(env)
	if dir := UserDir(env); dir != "" {
		user, err := c.read(filepath.Join(dir, "config.toml"), parseTOML)
		if err != nil {
			return nil, err
		}
		c.apply(user.settings)
	}
	servers, err := c.read(filepath.Join(root, MCPFile), parseMCPJSON)
	if err != nil {
		return nil, err
	}
	project, err := c.read(filepath.Join(root, ProjectDir, "config.toml"), parseTOML)
	if err != nil {
		return nil, err
	}
	c.applyProject([]file{servers, project}, trusted)
	if err := c.applyEnv(); err != nil {
		return nil, err
	}
	return c, nil
}

// file is a configuration file whose settings are all valid. An absent file has none.
type file struct {
	path     string
	text     []byte
	settings []setting
}

func (c *Config) read(path string, parse func(text []byte) ([]setting, *fault)) (file, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return file{}, nil
	} else if err != nil {
		return file{}, fmt.Errorf("read %s: %w; fix or remove it", path, err)
	}
	settings, bad := parse(text)
	if bad != nil {
		if lines := strings.Split(string(text), "\n"); strings.Contains(lines[min(bad.line, len(lines))-1], "\u00a0") {
			bad.message += " (the line holds a no-break space, as text copied from a web page may)"
		}
		return file{}, fmt.Errorf("%s:%d: %s", path, bad.line, bad.message)
	}
	c.Files = append(c.Files, path)
	return file{path, text, settings}, nil
}

func readText(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return nil, errors.New("it is over the limit of 1 MiB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

func (c *Config) applyEnv() error {
	for _, v := range [][2]string{{"AGENT_LSP_MODEL", "model"}, {"AGENT_LSP_MODE", "mode"}, {"AGENT_LSP_EFFORT", "effort"}} {
		if value := c.Env.Get(v[0]); value != "" {
			settings, bad := flatten(map[string]any{v[1]: value})
			if bad != nil {
				return fmt.Errorf("%s: %s", v[0], bad.message)
			}
			c.apply(settings)
		}
	}
	return nil
}
