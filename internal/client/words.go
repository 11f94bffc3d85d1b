package client

import (
	"strconv"
	"strings"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Count writes a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Covers says which calls a rule applies to.
func Covers(r rpc.Rule) string {
	switch {
	case r.Pattern == "":
		return "every " + r.Tool + " call"
	case r.Match == rpc.MatchPrefix:
		return r.Tool + " " + r.Pattern + " …"
	}
	return r.Tool + " " + r.Pattern
}

// Offer says what remembering an approval with this match would cover, or "" if that is not on offer.
func Offer(a rpc.Approval, match rpc.RuleMatch) string {
	var covers []string
	for _, r := range a.Rules {
		if r.Match == match {
			covers = append(covers, Covers(r))
		}
	}
	return strings.Join(covers, ", ")
}

// A Mode is a thread mode with its meaning.
type Mode struct {
	ID          rpc.Mode
	Description string
}

// Modes lists the modes, from the fewest rights to the most.
func Modes() []Mode {
	return []Mode{
		{rpc.ModePlan, "Reads only, and proposes a plan"},
		{rpc.ModeAsk, "Asks before edits and commands"},
		{rpc.ModeAuto, "Edits the workspace and runs sandboxed commands unasked"},
		{rpc.ModeFull, "Never asks"},
	}
}
