package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/tool/proc"
)

// selfTest confines a shell in a scratch folder, and checks that it can write
// there but can neither change a read-only file nor read a hidden one.
func (s *Sandbox) selfTest(ctx context.Context, cfg *config.Config) error {
	private, err := s.prepare()
	if err != nil {
		return fmt.Errorf("make the sandbox's folders: %w", err)
	}
	root, err := os.MkdirTemp(private, "test")
	if err != nil {
		return fmt.Errorf("make the sandbox's folders: %w", err)
	}
	defer func() { _ = os.RemoveAll(root) }() // A leftover is three small files.
	l := layout{root: root, readOnly: []string{filepath.Join(root, "kept")}, hidden: []string{filepath.Join(root, "hidden")}}
	if err := errors.Join(os.WriteFile(l.readOnly[0], nil, 0o600), os.WriteFile(l.hidden[0], []byte("x\n"), 0o600)); err != nil {
		return fmt.Errorf("prepare the sandbox's self-test: %w", err)
	}
	const script = `{ echo >new && ! (echo >kept) && ! (read -r line <hidden); } 2>/dev/null && echo confined`
	cmd, err := s.confine(cfg, l, []string{"/bin/sh", "-c", script}, []string{"PATH=" + cfg.Env.Get("PATH")})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	test := exec.CommandContext(ctx, cmd.Path, cmd.Args[1:]...)
	test.Dir, test.Env, test.ExtraFiles, test.WaitDelay = cmd.Dir, cmd.Env, cmd.ExtraFiles, time.Second
	out, _ := test.CombinedOutput() // The output decides.
	proc.CloseAll(cmd.ExtraFiles...)
	if said := strings.TrimSpace(string(out)); said != "confined" {
		return fmt.Errorf("%s did not pass its self-test (%.300q); %s", programName, said, remedy)
	}
	return nil
}
