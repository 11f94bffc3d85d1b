package policy

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// pieces hold no slash or dot, so that no command made of them leaves its scratch folder.
var pieces = []string{
	"echo ", "echo ", "cat ", "true", "mark", " mark", "a", "x=", " ", " ", "\t", "\n", "\n", "\\", "\\\n", "\r", "#", " #", ";", "&&", "||", "|", "&", "!",
	"'", "'", `"`, `"`, "`", "$", "$(", "${", "$((", "$?", "$'", "(", ")", ")", "{ ", "}", "[", "]", "*", ",", "-", "2", ">", "<", ">&", "&>", "<<<",
	"<<E", "<<'E'", "<<-E", `<<"E"`, `<<\E`, "\nE", "\nE\n", "E", "\"$(cat <<'E'\n", "\nE\n)\"", "é", "\u00a0",
}

func compose(choices []byte) string {
	command := "echo "
	for _, c := range choices[:min(len(choices), 40)] {
		command += pieces[int(c)%len(pieces)]
	}
	return command
}

func seeds(n int) (all [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range n {
		choices := make([]byte, 1+random.IntN(9))
		for i := range choices {
			choices[i] = byte(random.IntN(len(pieces)))
		}
		all = append(all, choices)
	}
	return all
}

// FuzzBashAgreesOnWhatOnlyReads runs what is allowed, where the only program
// besides cat leaves a mark. Nothing may appear in the folder.
func FuzzBashAgreesOnWhatOnlyReads(f *testing.F) {
	bin, root := f.TempDir(), f.TempDir()
	cat, _ := exec.LookPath("cat")
	if os.Symlink(cat, filepath.Join(bin, "cat")) != nil || os.WriteFile(filepath.Join(bin, "mark"), []byte("#!/bin/sh\n: >marked\n"), 0o755) != nil {
		f.Fatal("cannot set up the programs")
	}
	ws, err := workspace.Open(root)
	if err != nil {
		f.Fatal(err)
	}
	j := &judge{Setting: Setting{Mode: rpc.ModeAsk, Config: config.Default(config.Env{"PATH=" + bin})}, ws: ws}
	for _, seed := range seeds(1000) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		command := compose(choices)
		if j.command(Access{Command: command}).Outcome != Allow {
			return
		}
		bash := exec.Command("bash", "--noprofile", "--norc", "-c", "--", command)
		bash.Dir, bash.Env = root, j.Config.Env
		_, _ = bash.CombinedOutput()
		if left, _ := os.ReadDir(root); len(left) > 0 {
			_ = os.Remove(filepath.Join(root, left[0].Name()))
			t.Fatalf("%q was allowed, and made %q", command, left[0].Name())
		}
	})
}

func FuzzSavedRuleMatchesItsOwnCommand(f *testing.F) {
	project := project(f)
	for _, seed := range seeds(300) {
		f.Add(strings.TrimPrefix(compose(seed), "echo "))
	}
	for _, seed := range []string{`rm "b c.txt"`, "cd out && make", "X=$(date) go test >log 2>&1", "cat .env | sort -o x", "python3 - <<E\nprint(1)\nE", ">f if"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		j := *project
		v := j.command(Access{Command: command})
		if v.Outcome != Ask {
			return
		}
		for _, match := range []rpc.RuleMatch{rpc.MatchExact, rpc.MatchPrefix} {
			j.allow, j.deny = Chosen(v.Offers, match), nil
			j.expect(t, Allow, command)
			j.expect(t, Ask, "unrelated-program x")
			j.deny = j.allow
			j.expect(t, Deny, command)
		}
	})
}
