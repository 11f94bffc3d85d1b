package policy

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const listTimeout = 5 * time.Second

// checkPatch objects to a vetted git command whose patch would hold a secret
// file. Only git knows, so it is asked for the names in place of the patch.
func (j *judge) checkPatch(p part, args []word) string {
	query, prints := namesQuery(args)
	if !prints || j.Mode == rpc.ModeFull || j.confines() {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	for _, dir := range p.dirs {
		git, err := j.Config.Env.LookPath("git", dir)
		if err != nil {
			return ""
		}
		cmd := exec.CommandContext(ctx, git, query...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(j.Config.CommandEnv(), "GIT_OPTIONAL_LOCKS=0"), time.Second
		names, _ := cmd.Output() // What fails here fails when it runs.
		if ctx.Err() != nil {
			return "it would show too many changes to check; name fewer commits"
		}
		for name := range strings.SplitSeq(string(names), "\x00") {
			if _, denied := j.denies(config.RuleRead, j.ws.At(name)); name != "" && (denied || redact.SecretFile(name)) {
				return "it would show " + brief(name) + ", which may hold secrets; name the other paths"
			}
		}
	}
	return ""
}

// namesQuery returns the arguments that list the files whose lines a git command prints, if it prints any.
func namesQuery(args []word) (query []string, prints bool) {
	command := args[0].value
	query = []string{"diff", "--name-only", "-z", "--no-renames"}
	if command == "log" || command == "show" {
		query = append([]string{command, "--format="}, query[1:]...)
	}
	var c call
	for i := 1; i < len(args); i++ {
		w := args[i]
		if w.value == "--" {
			for _, path := range args[i:] {
				query = append(query, path.value)
			}
			break
		} else if !w.flag() {
			query = append(query, w.value)
			continue
		}
		options, takesNext, _ := gitCommands()[command].option(w.value)
		c.options = append(c.options, options...)
		if !slices.ContainsFunc(options, func(o string) bool { return among(layoutOptions, o) }) {
			query = append(query, w.value)
		}
		if takesNext && i+1 < len(args) {
			i++
			query = append(query, args[i].value)
		}
	}
	return query, among("diff show log", command) && (c.has("p u U patch unified word-diff check") || command != "log" && !c.has(summaryOptions))
}

const (
	summaryOptions = "stat shortstat numstat name-only name-status summary no-patch s quiet"
	layoutOptions  = summaryOptions + " oneline graph pretty format check find-renames"
)
