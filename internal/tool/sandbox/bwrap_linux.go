package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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
	filter, err := filterFile()
	if err != nil {
		return nil, "", err
	}
	// Without --cap-drop, root could unmount what hides its secrets. The caller
	// starts a session, so there is no terminal for --new-session to protect.
	args := []string{"--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--seccomp", "3",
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
	cmd := exec.Command(program, slices.Concat(args, []string{"--bind", l.root, l.root}, inside, seal, []string{"--chdir", l.root, "--"}, argv)...)
	cmd.ExtraFiles = []*os.File{filter}
	return cmd, temp, nil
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
