package policy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Keys: p/r/<holder>.<digest> is a rule, whose id is the part after p/r/ and
// whose holder is a thread or "workspace". p/t/<hash> marks trusted content.
const (
	ruleKeys  = kv.Rules + "r/"
	trustKeys = kv.Rules + "t/"
)

func heldBy(holder string) kv.Range { return kv.Prefix(ruleKeys.Str(holder + ".")) }

// Remember saves rules whose Scope, and for a thread's rule ThreadID, are set.
// Saving a rule again changes nothing.
func (p *Policy) Remember(b *kv.Batch, rules []rpc.Rule) {
	for _, r := range rules {
		holder := string(r.ThreadID)
		if r.Scope == rpc.ScopeWorkspace {
			holder, r.ThreadID = string(r.Scope), ""
		}
		digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %s %t", r.Tool, r.Pattern, r.Match, r.Deny))
		r.ID = fmt.Sprintf("%s.%x", holder, digest[:12])
		b.SetJSON(ruleKeys.Str(r.ID), r)
	}
}

// Chosen returns the offers to save for a match: the exact ones, unless prefix
// rules were asked for and are on offer.
func Chosen(offers []rpc.Rule, match rpc.RuleMatch) []rpc.Rule {
	byMatch := map[rpc.RuleMatch][]rpc.Rule{}
	for _, r := range offers {
		byMatch[r.Match] = append(byMatch[r.Match], r)
	}
	if chosen := byMatch[match]; len(chosen) > 0 {
		return chosen
	}
	return byMatch[rpc.MatchExact]
}

// Forget removes a thread's rules.
func (p *Policy) Forget(b *kv.Batch, thread rpc.ThreadID) { b.DeleteRange(heldBy(string(thread))) }

// Rules lists the readable rules in force: the configuration's, the workspace's and, if named, a thread's.
func (p *Policy) Rules(cfg *config.Config, thread rpc.ThreadID) []rpc.Rule {
	rules, _ := p.rules(cfg, thread) // Decide reports the damage.
	return rules
}

func (p *Policy) rules(cfg *config.Config, thread rpc.ThreadID) ([]rpc.Rule, error) {
	rules := append(configured(cfg.Permissions.Deny, true), configured(cfg.Permissions.Allow, false)...)
	collect := func(_, value []byte) error {
		var r rpc.Rule
		if err := kv.Decode(value, &r); err != nil {
			return err
		}
		rules = append(rules, r)
		return nil
	}
	err := p.db.Scan(heldBy(string(rpc.ScopeWorkspace)), collect)
	if err == nil && thread != "" {
		err = p.db.Scan(heldBy(string(thread)), collect)
	}
	return rules, err
}

func configured(texts []string, deny bool) []rpc.Rule {
	var rules []rpc.Rule
	for _, text := range texts {
		if parsed, err := config.ParseRule(text); err == nil { // config.Load refuses the others.
			r := rpc.Rule{Tool: parsed.Tool, Pattern: parsed.Pattern, Match: rpc.MatchExact, Deny: deny, Scope: rpc.ScopeConfig}
			if parsed.Prefix {
				r.Match = rpc.MatchPrefix
			}
			rules = append(rules, r)
		}
	}
	return rules
}

// ruleText writes a rule as a configuration file would.
func ruleText(r rpc.Rule) string {
	switch prefix := r.Match == rpc.MatchPrefix; {
	case prefix && strings.HasPrefix(r.Tool, config.MCPPrefix):
		return r.Tool + "*"
	case r.Pattern == "":
		return r.Tool
	case prefix && r.Tool == config.RuleShell:
		return r.Tool + "(" + brief(r.Pattern) + " *)"
	}
	return r.Tool + "(" + brief(r.Pattern) + ")"
}

// Revoke removes a remembered rule.
func (p *Policy) Revoke(id string) error {
	key := ruleKeys.Str(id)
	if _, err := p.db.Get(key); errors.Is(err, kv.ErrNotFound) {
		return rpc.Errorf(rpc.CodeNotFound, "no remembered rule has the id %q; list the rules, and remove a configured one from its file", id)
	}
	return p.db.Update(func(b *kv.Batch) error {
		b.Delete(key)
		return nil
	})
}

// Trust records that the user trusts the project's configuration with this hash.
func (p *Policy) Trust(hash string) error {
	return p.db.Update(func(b *kv.Batch) error {
		b.Set(trustKeys.Str(hash), nil)
		return nil
	})
}

// Trusted reports whether Trust was called with hash.
func (p *Policy) Trusted(hash string) bool {
	_, err := p.db.Get(trustKeys.Str(hash))
	return err == nil
}
