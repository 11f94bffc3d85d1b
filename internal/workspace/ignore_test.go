package workspace

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func openAlone(t testing.TB, root, globalIgnoreFile string) *Workspace {
	t.Helper()
	w, err := Open(root)
	if err != nil {
		t.Fatal(err)
	}
	w.globalExcludes = func() string { return globalIgnoreFile }
	return w
}

func randomRules(random *rand.Rand) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	rules := pick("", "", bom)
	for range random.IntN(5) {
		var parts []string
		for range 1 + random.IntN(5)/3 + random.IntN(7)/6 {
			parts = append(parts, pick("a", "b", "a", "b", "*", "**", "?", "*.log", "x.*", "[ab]", "[!a]", "x.log", `\#c`, "#c", "d e", "A", "*g"))
		}
		rules += pick("", "", "!") + pick("", "", "/") + strings.Join(parts, "/") + pick("", "", "/") + pick("\n", "\n", "\r\n", "  \n", "\n\n")
	}
	return rules
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	t.Parallel()
	root, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	git(t, root, "", "init", "-q")
	write(t, root+"/.git/info/exclude", "/t1*/x.log\n!/t2*/y\n")
	write(t, root+"/.git/global", "/t2*/y\n/t3*/y\n")
	git(t, root, "", "config", "core.excludesFile", root+"/.git/global")
	git(t, root, "", "config", "core.ignoreCase", "false")
	isDir := map[string]bool{}
	var paths []string
	for tree := range 120 {
		for _, dir := range []string{"", "/a", "/b", "/a/a", "/a/b", "/a/b/a"} {
			dir = fmt.Sprint("t", tree, dir)
			isDir[dir], paths = true, append(paths, dir)
			for _, name := range []string{".gitignore", "x.log", "y", []string{"#c", "d e"}[tree%2]} {
				write(t, filepath.Join(root, dir, name), randomRules(random))
				paths = append(paths, dir+"/"+name)
			}
		}
	}
	ignored := map[string]bool{}
	for p := range strings.SplitSeq(git(t, root, strings.Join(paths, "\x00"), "check-ignore", "-z", "--stdin"), "\x00") {
		ignored[p] = true
	}
	if len(ignored) < len(paths)/10 || len(ignored) > len(paths)*9/10 {
		t.Fatalf("git ignores %d of %d paths, which tests little", len(ignored), len(paths))
	}
	w := openAlone(t, root, root+"/.git/global")
	rules := w.Ignore()
	var want []string
	for _, p := range paths {
		if got := rules.Match(p, isDir[p]); got != ignored[p] {
			t.Errorf("%s: ignored is %v, but git says %v", p, got, ignored[p])
		}
		if !ignored[p] && !isDir[p] {
			want = append(want, p)
		}
	}
	slices.SortFunc(want, ComparePaths)
	if got := walk(t, w); !slices.Equal(got, want) {
		t.Errorf("the walk finds %d files, and git %d", len(got), len(want))
	}
}

func walk(t testing.TB, w *Workspace) (names []string) {
	t.Helper()
	entries, err := w.Walk(t.Context(), w.At("."), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

func TestRulesReachAsFarAsTheirRepository(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		".git/HEAD": "", ".gitignore": "*.log\n/app/gen\nvendor/\n",
		"app/a.go": "", "app/a.log": "", "app/gen/b.go": "", "vendor/v.log": "",
		"app/nested/.git": "gitdir: ../../.git/modules/nested\n", ".git/modules/nested/info/exclude": "*.tmp\n",
		"app/nested/kept.log": "", "app/nested/x.tmp": "",
	} {
		write(t, filepath.Join(root, name), text)
	}
	for dir, want := range map[string][]string{"app": {"a.go", "nested/kept.log"}, "vendor": {"v.log"}} {
		if got := walk(t, openAlone(t, filepath.Join(root, dir), "")); !slices.Equal(got, want) {
			t.Errorf("a workspace at %s holds %q, want %q", dir, got, want)
		}
	}
}

// BenchmarkIgnore tests one file against 150 rules, as many as a common template has.
func BenchmarkIgnore(b *testing.B) {
	root := b.TempDir()
	write(b, root+"/.gitignore", strings.Join(slices.Concat(numberedLines("*.ext%d\n", 70), numberedLines("name%d\n", 35),
		numberedLines("folder%d/\n", 35), numberedLines("log%d.*\n", 10)), ""))
	rules := openAlone(b, root, "").Ignore().Enter("src/app/view/parts")
	for b.Loop() {
		rules.Match("src/app/view/parts/button.tsx", false)
	}
}
