package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func numberedLines(format string, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i)
	}
	return lines
}

func TestGitCanApplyEveryDiff(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var patch strings.Builder
	want := map[string]string{}
	for n := range 300 {
		var before, after string
		changeOneIn := 1 + random.IntN(30)
		for range 1 + random.IntN(1+n*2) {
			line := fmt.Sprint(random.IntN(1+n), "\n")
			if before += line; random.IntN(changeOneIn) == 0 {
				line = []string{"", "new\n", line + "\n", "é\r\n" + line}[random.IntN(4)]
			}
			after += line
		}
		before, after = before+[]string{"", "x"}[n%2], after+[]string{"", "x", "y"}[n%3]
		name := fmt.Sprint("f", n)
		write(t, filepath.Join(dir, name), before)
		patch.WriteString(Diff(name, []byte(before), []byte(after)))
		want[name] = after
	}
	git(t, dir, patch.String(), "apply", "--whitespace=nowarn")
	for name, after := range want {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != after {
			t.Errorf("%s: got %q, want %q", name, got, after)
		}
	}
}

func TestManyScatteredChangesStayApart(t *testing.T) {
	a, b := numberedLines("line %d\n", 10_000), numberedLines("line %d\n", 10_000)
	for i := 0; i < len(b); i += 10 {
		b[i] = "changed\n"
	}
	if got := len(DiffLines(a, b)); got != 1000 {
		t.Errorf("%d replacements, want 1000", got)
	}
}

func TestDiffsOfWhatIsNotPlainText(t *testing.T) {
	for _, c := range []struct{ path, before, after, want string }{
		{"a", "\x00a", "\x00b", "Binary files a/a and b/a differ\n"},
		{"a", "x", bom + "x", "The encodings of a/a and b/a differ\n"},
		{"a", "\xff\xfex\x00\n\x00", "\xff\xfey\x00\n\x00", "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n"},
		{"a\nb", "", "\xe9\n", "--- \"a/a\\nb\"\n+++ \"b/a\\nb\"\n@@ -0,0 +1 @@\n+\uFFFD\n"},
	} {
		if got := Diff(c.path, []byte(c.before), []byte(c.after)); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func BenchmarkDiff(b *testing.B) {
	before := strings.Join(numberedLines("this is line %d\n", 500_000), "")
	for name, after := range map[string]string{
		"oneLine":   strings.Replace(before, "line 250000\n", "x\n", 1),
		"scattered": strings.ReplaceAll(before, "00\n", "x\n"),
		"unrelated": strings.ReplaceAll(before, "this", "that"),
	} {
		b.Run(name, func(b *testing.B) {
			x, y := []byte(before), []byte(after)
			b.SetBytes(int64(len(x)))
			for b.Loop() {
				Diff("a", x, y)
			}
		})
	}
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// git runs with no configuration but the repository's. Finding nothing is no failure.
func git(t *testing.T, dir, input string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not on PATH")
	}
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	cmd.Env = []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	out, err := cmd.CombinedOutput()
	if err != nil && (len(out) > 0 || cmd.ProcessState.ExitCode() != 1) {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}
