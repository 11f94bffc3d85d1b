package policy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// project makes a repository with a secret, and links to it and to a folder outside.
func project(t testing.TB) *judge {
	t.Helper()
	top := t.TempDir()
	setup := exec.Command("sh", "-ec", `
		mkdir -p outside/deep project/src project/odd project/bare project/bin home
		echo x >outside/file
		cd project
		git init -q
		echo x | tee a.txt 'b c.txt' src/main.go .env odd/--pre=sh bare/HEAD >/dev/null
		ln -s ../outside/deep out
		ln -s .env innocent`)
	env := config.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(top, "home"), "GIT_CONFIG_NOSYSTEM=1"}
	setup.Dir, setup.Env = top, env
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	ws, err := workspace.Open(filepath.Join(top, "project"))
	if err != nil {
		t.Fatal(err)
	}
	return &judge{Setting: Setting{Mode: rpc.ModeAsk, Config: config.Default(env)}, ws: ws}
}

func (j *judge) expect(t *testing.T, want Outcome, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if v := j.command(Access{Command: command}); v.Outcome != want {
			t.Errorf("%.200q: outcome %d (%s), want %d", command, v.Outcome, v.Why, want)
		}
	}
}

func TestPlainReadsRunUnasked(t *testing.T) {
	j := project(t)
	j.expect(t, Allow,
		"ls", "ls -la src", "pwd", "cat a.txt 'b c.txt'", `cat b\ c.txt`, "cat *.txt", "head -5 a.txt", "tail -n 3 a.txt", "wc -l src/*.go",
		"cat "+filepath.Join(j.ws.Root(), "a.txt"), "cat missing.txt", "cat <a.txt", "ls -l .env",
		"cd src && cat ../a.txt", "cd src; ls", "(cd src && ls)", "echo hi; echo $?", `echo "exit $?"`, "[ -f a.txt ] && echo yes",
		"grep -n /api/users a.txt", "grep -rn 'a.*b' src", "grep -e x -A 3 a.txt", "rg -n --glob '*.go' x src", "cat a.txt | rg x", "cut -d / -f 1 a.txt",
		"sed -n '1,20p' a.txt", "find . -name '*.go' -not -path './x/*'", "sort -u a.txt | uniq -c", "ls missing 2>/dev/null || true",
		"git status", "git status 2>&1 | tail -5", "git --no-pager log --oneline -5", "git diff HEAD~1 -- src", "git show HEAD:a.txt",
		"git branch --show-current", "git log --format='%h %s' -n 3", "ls # comment", "cat <<'EOF'\n$(touch marker)\nEOF",
	)
}

func TestWhatMayWriteRunOrLeakAsks(t *testing.T) {
	j := project(t)
	j.expect(t, Ask,
		// Another part
		"echo a && touch m", "echo a; touch m", "echo a\ntouch m", "echo a | touch m", "echo a & touch m", "echo $(touch m)", "echo `touch m`",
		`echo "$(touch m)"`, "cat <(touch m)", "echo a >m", "echo a >>m", "echo a &>m", "echo a >&m", "cat <>m", "{ ls; } >m", ">m",
		"cat <<EOF\n$(touch m)\nEOF", "echo a \r# ; touch m", "echo a # \\\ntouch m",
		// Evaluation
		"echo 'open", "ls() { touch m; }; ls", "PATH=. ls", "PATH=.; ls", "export PATH=.; ls", "for PATH in .; do ls; done", "echo $((x))",
		"echo ${x@P}", "echo $TOKEN", "cat <<<$TOKEN", "cat <<EOF\n$TOKEN\nEOF", "test -v 'a[$(touch m)]'", "$x", "./ls", "ls {PATH}>/dev/null",
		// Options
		"sort -o m a.txt", "sort -ro m a.txt", "sort --out=m a.txt", "sort --compress-program=sh a.txt", "uniq a.txt m", "uniq *.txt",
		"find . -delete", "find . -exec touch m ';'", "find . -fprint m", "find -L .", "sed -i s/a/b/ a.txt", "sed -n 'w m' a.txt", "sed -n 1p a.txt -i",
		"rg --pre sh x src", "cd odd && rg x *", "cd odd && rg -e * a", "tail -f a.txt", "wc --files0-from=a.txt", "grep -f .env a.txt",
		// Paths
		"cat ../outside/file", "cat out/../file", "ls out", "ls ..", "cat ~/x", "cat $HOME/x", "cat <../outside/file", "cat {..,x}/outside/file",
		"cat ../*/file", "cat .*/outside/file", "cd .. && ls", "cd && ls", "cd - && ls", "cd out/.. && cat file", "cd src; cat ../a.txt",
		"! cd src && cat ../a.txt", "cat /proc/self/cwd/a.txt", "head a.txt -n ../outside/file",
		// Secrets
		"cat .env", "cat .e*", "cat .e?v", "cat .en[v]", `cat ".e"nv`, `cat $'\x2eenv'`, "cat innocent", "cat *", "cat src/../.env", "cat -- .env",
		"grep -r x .", "grep -r x", "grep -R x src", "grep -e x .env", "diff . src", "git show HEAD:.env", "git diff .env",
		// Git
		"git -c core.fsmonitor=sh status", "git -C .. status", "git diff --output=m", "git diff --ext-diff", "git diff --no-index a.txt .env",
		"git log --show-signature", "git branch new", "git branch -D main", "git tag v1", "git remote add x y", "git stash", "cd bare && git status",
	)
}

func TestRipgrepAsksOnlyForTheFilesThatItWouldRead(t *testing.T) {
	if _, err := exec.LookPath("rg"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("ripgrep is not installed")
	}
	j := project(t)
	write := func(name, text string) {
		if file := j.ws.At(name).Abs; os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	write(".gitignore", "node_modules\n")
	write("node_modules/a/cert.pem", "x")
	j.expect(t, Allow, "rg x", "rg -n x .", "rg --hidden -g '*.go' x", "cd src && rg --hidden x")
	j.expect(t, Ask, "rg --hidden x", "rg -g '.e*' x", "rg -qg.env x", "rg -g=.env x", "rg --glob=.env -e x", "rg x node_modules", "rg x node_*", "rg x innocent", "rg -u x")
	write("src/server.key", "x")
	j.expect(t, Allow, "rg -t go x", "rg -g '!*.key' x", "ls | rg x")
	j.expect(t, Ask, "rg x", "rg -T go x", "ls | rg x </dev/null", "ls | rg x <&-")

	write("hidden/a", "x")
	if err := os.Symlink("../hidden", j.ws.At("odd/link").Abs); err != nil {
		t.Fatal(err)
	}
	j.deny = configured([]string{"read(hidden/a)"}, true)
	j.expect(t, Ask, "rg x odd/link")
}

func TestPathRulesMatchAtAnyDepthOnlyWithoutASlash(t *testing.T) {
	j := project(t)
	for rule, want := range map[string][2]bool{
		"edit(docs)": {true, true}, "edit(docs/)": {true, true}, "edit(./docs)": {true, false}, "edit(docs//*.md)": {true, false}, "edit(./)": {true, true},
	} {
		for i, name := range []string{"docs/a.md", "src/docs/a.md"} {
			if got := matchPath(configured([]string{rule}, false)[0], config.RuleEdit, j.ws.At(name), nil); got != want[i] {
				t.Errorf("%s covers %s: %t", rule, name, got)
			}
		}
	}
}

func TestGitAsksWhereTheRepositoryWouldRunAProgram(t *testing.T) {
	for _, setting := range []string{"[core]\n\tfsmonitor = ./x", "[diff]\nExternal=./x", "[filter \"a\"]\nclean = ./x", "[include]\npath = ../x"} {
		j := project(t)
		if err := os.WriteFile(filepath.Join(j.ws.Root(), ".git", "config"), []byte(setting), 0o600); err != nil {
			t.Fatal(err)
		}
		j.expect(t, Ask, "git status", "cd src && git diff")
	}
}

func TestProgramInTheWorkspaceIsNotTakenForItsNamesake(t *testing.T) {
	j := project(t)
	if err := os.WriteFile(filepath.Join(j.ws.Root(), "bin", "ls"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	j.Config.Env = append(j.Config.Env, "PATH=bin:"+os.Getenv("PATH"))
	j.expect(t, Ask, "ls")
	j.expect(t, Allow, "cat a.txt")
}

func TestAllowRulesCoverOnlyWhatTheySay(t *testing.T) {
	j := project(t)
	j.allow = configured([]string{"shell(go test *)", "shell(git commit:*)", "shell(tail *)", `shell(rm "b c.txt")`, "shell(CI=1 make)"}, false)
	j.expect(t, Allow,
		"go test", "go test ./... -run 'A/b'", "go test -run /api/users", "cd src && go test 2>&1 | tail -f", "rm 'b c.txt'", `rm b\ c.txt`, "CI=1 make",
		"git commit -m \"$(cat <<'EOF'\nFix it\n\nIt's done.\nEOF\n)\"", "git commit -m '"+strings.Repeat("long ", 200)+"'",
	)
	j.expect(t, Ask,
		"go testing", "go vet", "go test; touch m", "go test $(touch m)", "go test >m", "GOFLAGS=-x go test", "rm b c.txt", "rm 'b c.txt' a.txt", "make", "CI=1 make x",
		"tail .env", "tail ../outside/file", "tail out/x", "tail $HOME/x", "go test -o=../outside/x", "go test -o../outside/x", "go test -o .git/hooks/pre-commit",
		"go test -o .agent-lsp/config.toml",
	)
}

func TestDenyRulesLookInsideEverything(t *testing.T) {
	j := project(t)
	j.Mode = rpc.ModeFull
	j.deny = configured([]string{"shell(rm *)", "shell(git push --force *)", "read(src)", "edit(*.lock)"}, true)
	j.expect(t, Deny,
		"rm x", "/bin/rm x", `\rm x`, "ls && rm x", "echo $(rm x)", "echo `rm x`", "for f in *; do rm $f; done", "X=1 rm x", "sudo -u a rm x",
		"find . -exec rm {} +", "ls | xargs rm", `bash -c "cd a && rm x"`, "rm 'open", "git -C a push origin main --force",
		"cat src/main.go", "cd src && cat main.go", "cat s*/*.go", "echo >go.lock",
	)
	j.expect(t, Allow, "echo rm", "git rm x", "git push", "git commit -m push --force", "rmdir x", "cat go.lock")
}

func TestPrefixOffersNameWhatACommandDoes(t *testing.T) {
	j := project(t)
	for command, want := range map[string]string{
		"go test ./...": "go test", "npm run lint -- --fix": "npm run lint", "python3 -m pytest -q": "python3 -m pytest", "touch a b": "touch",
		"python3 -c 'print(1)'": "python3 -c 'print(1)'", "sudo make install": "sudo make install", "cp a.txt ../outside": "cp a.txt ../outside",
		"git status && CI=1 make lint x >log": "CI=1 make lint >log",
	} {
		if got := Chosen(j.command(Access{Command: command}).Offers, rpc.MatchPrefix); len(got) != 1 || got[0].Pattern != want {
			t.Errorf("%q: offered %v, want the prefix %q", command, got, want)
		}
	}
}

func TestExactRuleForAPipeDoesNotCoverOtherInput(t *testing.T) {
	j := project(t)
	j.allow = Chosen(j.command(Access{Command: "echo ls | sh"}).Offers, rpc.MatchExact)
	j.expect(t, Allow, "echo ls | sh")
	j.expect(t, Ask, "echo touch m | sh")
}

func TestHugeCommandsAsk(t *testing.T) {
	j := project(t)
	j.expect(t, Allow, "ls"+strings.Repeat(" a", 999), strings.Repeat("ls;", 200))
	j.expect(t, Ask, "ls"+strings.Repeat(" *", 50_000), strings.Repeat("ls&&", 25_000)+"ls", strings.Repeat("ls $(", 1000)+strings.Repeat(")", 1000))
}

func TestSearchOfTooManyFilesToCheckAsks(t *testing.T) {
	j := project(t)
	link := func(from, to int) {
		for n := from; n < to; n++ {
			if err := os.Link(j.ws.At("a.txt").Abs, j.ws.At(fmt.Sprint("src/", n)).Abs); err != nil {
				t.Fatal(err)
			}
		}
	}
	link(0, 19_990)
	j.expect(t, Allow, "grep -r x src")
	link(19_990, 20_100)
	j.expect(t, Ask, "grep -r x src", "wc src/*")
	j.expect(t, Allow, "rg x src")
}
