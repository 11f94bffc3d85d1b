package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// edited changes some runs of lines. Both sides draw new lines from the same
// few, so that they sometimes make the same edit.
func edited(r *rand.Rand, lines []string, edits int) []byte {
	lines = slices.Clone(lines)
	for range edits {
		at := r.IntN(len(lines) + 1)
		var added []string
		for i := range r.IntN(3) {
			added = append(added, fmt.Sprintf("new %d %d %d\n", at, i, r.IntN(2)))
		}
		lines = slices.Replace(lines, at, min(at+r.IntN(3), len(lines)), added...)
	}
	text := appendLines(nil, lines)
	if r.IntN(10) == 0 {
		text = bytes.TrimSuffix(text, []byte("\n"))
	}
	return text
}

func gitMerge(t *testing.T, dir string, base, ours, theirs []byte) (merged []byte, conflict bool) {
	t.Helper()
	for name, data := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("git", "merge-file", "-p", "ours", "base", "theirs")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	merged, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() > 127) {
		t.Fatal(err)
	}
	return merged, err != nil
}

func TestMergeAgreesWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not installed")
	}
	t.Parallel()
	dir, conflicts := t.TempDir(), 0
	const runs = 400
	for seed := range uint64(runs) {
		r := rand.New(rand.NewPCG(seed, 0))
		size, edits := r.IntN(30), 1+r.IntN(3)
		if seed%20 == 0 {
			size, edits = 60_000, 60 // Past the depth at which the diff is minimal.
		}
		var lines []string
		for i := range size {
			lines = append(lines, fmt.Sprintf("line %d\n", i))
		}
		base, ours, theirs := appendLines(nil, lines), edited(r, lines, edits), edited(r, lines, edits)
		want, wantConflict := gitMerge(t, dir, base, ours, theirs)
		got, conflict := merge(base, ours, theirs)
		if conflict != wantConflict || !conflict && !bytes.Equal(got, want) {
			t.Fatalf("seed %d: conflict %v, git says %v\nbase %.500q\nours %.500q\ntheirs %.500q\ngot %.500q\ngit %.500q",
				seed, conflict, wantConflict, base, ours, theirs, got, want)
		}
		conflicts += int(bit(conflict))
	}
	if conflicts < runs/5 || conflicts > runs*4/5 {
		t.Errorf("%d of %d merges conflict: the inputs test too little of one side", conflicts, runs)
	}
}

// asLines makes a line of each byte, from few values so that many repeat.
func asLines(s string) (text []byte) {
	for _, b := range []byte(s) {
		text = append(text, 'a'+b%8, '\n')
	}
	return text
}

func FuzzMerge(f *testing.F) {
	f.Add("abcdefg", "abXcdefg", "abcdeg")
	f.Add("aaaa", "aaaaa", "aaa")
	f.Add("", "a", "b")
	f.Add(strings.Repeat("abc", 90), strings.Repeat("cab", 70), strings.Repeat("ad", 150))
	f.Fuzz(func(t *testing.T, b, o, th string) {
		base, ours, theirs := asLines(b), asLines(o), asLines(th)
		for _, sides := range [][2][]byte{{ours, base}, {base, ours}, {ours, ours}} {
			if got, conflict := merge(base, sides[0], sides[1]); conflict || !bytes.Equal(got, ours) {
				t.Fatalf("one edit gave %q, conflict %v", got, conflict)
			}
		}
		got, conflict := merge(base, ours, theirs)
		if swapped, swappedConflict := merge(base, theirs, ours); conflict != swappedConflict || !conflict && !bytes.Equal(got, swapped) {
			t.Fatalf("the order of the sides matters: %q, %q", got, swapped)
		}
		all := hunksOf("f", fileVersion(base, 0), fileVersion(ours, 0))
		if len(setOf(all.ids)) != len(all.edits) {
			t.Fatalf("hunk ids repeat: %v", all.ids)
		}
		for keep, want := range map[bool][]byte{true: base, false: ours} {
			if got := all.only(func(string) bool { return keep }).reverted(version{}); !bytes.Equal(got.data, want) {
				t.Fatalf("reverting all hunks (%v) gave %q", keep, got.data)
			}
		}
	})
}
