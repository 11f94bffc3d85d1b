//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// sampleFiles is how many small files every project has, for the model to read and change.
const sampleFiles = 10

func sampleName(i int) string { return fmt.Sprintf("sample%d.txt", i) }

func sampleText(i int, state string) string {
	return "state: " + state + "\n" + strings.Repeat("a line like the rest\n", 99) + fmt.Sprintf("the end of sample %d\n", i)
}

func writeSamples(dir string) {
	for i := range sampleFiles {
		write(filepath.Join(dir, sampleName(i)), sampleText(i, "old"))
	}
}

func (s *site) expectSamples(state string) {
	for i := range sampleFiles {
		expect(strings.HasPrefix(read(s.path(sampleName(i))), "state: "+state+"\n"), "%s is not in the state %q", sampleName(i), state)
	}
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func output(cmd *exec.Cmd) string {
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	expect(err == nil, "%v: %v: %.500s", cmd.Args, err, complaint.String())
	return strings.TrimSpace(string(out))
}

func git(dir string, args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	return output(cmd)
}

func commitAll(dir string) {
	git(dir, "init", "--quiet")
	git(dir, "add", "--all")
	git(dir, "commit", "--quiet", "--message", "start")
}

// cached returns a folder that lasts between runs, and the text that fill returned when it made it.
func (b *bench) cached(name string, fill func(dir string) string) (dir, note string) {
	dir = filepath.Join(b.cache, name)
	finished := dir + ".done"
	if !exists(finished) {
		fmt.Fprintln(os.Stderr, "making", dir, "for this run and later ones")
		check(os.RemoveAll(dir))
		write(finished, fill(dir))
	}
	return dir, read(finished)
}
