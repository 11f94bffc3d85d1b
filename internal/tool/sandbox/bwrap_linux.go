package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/tool/proc"
)

const (
	programName = "bwrap"
	remedy      = "install bubblewrap and allow it unprivileged user namespaces"
	temp        = "/tmp"
)

// wrap returns the confining command, and the temporary folder as it sees it.
func wrap(program string, l layout, argv []string) (*exec.Cmd, string, error) {
	private := filepath.Join(l.private, "tmp")
	if err := clearWay(private, l.root); err != nil {
		return nil, "", fmt.Errorf("prepare the sandbox's temporary folder: %w", err)
	}
	rules := socketRules()
	filter, err := filterFile(rules != nil)
	if err != nil {
		proc.CloseAll(rules...)
		return nil, "", err
	} else if rules != nil {
		argv = append([]string{fmt.Sprint("/proc/self/fd/", selfFD), EnterCommand}, argv...)
	}
	// Without --cap-drop, root could unmount what hides its secrets. The caller
	// starts a session, so there is no terminal for --new-session to protect.
	args := []string{"--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--seccomp", fmt.Sprint(filterFD),
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", private, temp}
	// A later mount covers an earlier one, and the workspace may lie in a hidden folder.
	var inside, seal []string
	for _, path := range l.readOnly {
		inside = append(inside, "--ro-bind", path, path)
	}
	for _, path := range l.hidden {
		mount := []string{"--ro-bind", filepath.Join(l.private, "empty"), path}
		if !below(path, l.root) && below(path, temp) {
			continue
		} else if isFolder(path) {
			mount, seal = []string{"--tmpfs", path}, append(seal, "--remount-ro", path)
		}
		if below(path, l.root) {
			inside = append(inside, mount...)
		} else {
			args = append(args, mount...)
		}
	}
	cmd := exec.Command(program, slices.Concat(args, pins(l), []string{"--bind", l.root, l.root}, inside, seal, []string{"--chdir", l.root, "--"}, argv)...)
	cmd.ExtraFiles = append([]*os.File{filter}, rules...)
	return cmd, temp, nil
}

// pins makes mount points of folders, which the kernel then refuses to rename.
// The workspace's own mount covers these, so files still move across them.
func pins(l layout) (args []string) {
	if len(l.pinned) > 0 {
		for _, dir := range append([]string{l.root}, l.pinned...) {
			args = append(args, "--ro-bind", dir, dir)
		}
	}
	return args
}

// clearWay is for a workspace below /tmp, whose mount point lies in the private
// folder: a link that an earlier command left there would lead bubblewrap astray.
func clearWay(private, root string) error {
	rest, ok := strings.CutPrefix(root, temp+"/")
	if !ok {
		return nil
	}
	for name := range strings.SplitSeq(rest, "/") {
		private = filepath.Join(private, name)
		if info, err := os.Lstat(private); err == nil && !info.IsDir() {
			return os.Remove(private)
		}
	}
	return nil
}
