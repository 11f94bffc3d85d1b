package approvals

import (
	"slices"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func start(t *testing.T, config harness.Config) (*harness.Project, *harness.Editor, rpc.ThreadID) {
	t.Parallel()
	p := harness.New(t, config)
	e := p.Editor()
	return p, e, e.Thread()
}

// decide runs a call that must ask, and answers it.
func decide(e *harness.Editor, thread rpc.ThreadID, call fakemodel.Reply, answer rpc.ResolveParams) (rpc.Approval, rpc.Entry) {
	turn := e.Start(thread, "go", call, fakemodel.Say("done"))
	a := e.Approval()
	answer.ApprovalID = a.ID
	harness.Call(e, rpc.ApprovalResolve, answer)
	e.Completed(turn)
	return a, e.Results(turn)[0]
}

func refuse(e *harness.Editor, thread rpc.ThreadID, call fakemodel.Reply) rpc.Approval {
	a, _ := decide(e, thread, call, rpc.ResolveParams{Decision: rpc.Reject})
	return a
}

func always(scope rpc.RuleScope, match rpc.RuleMatch) rpc.ResolveParams {
	return rpc.ResolveParams{Decision: rpc.Approve, Remember: scope, Match: match}
}

func expectStatus(t *testing.T, want rpc.CallStatus, results ...rpc.Entry) {
	t.Helper()
	for i, r := range results {
		if r.Result.Status != want {
			t.Errorf("call %d is %s, not %s: %s", i+1, r.Result.Status, want, r.Text)
		}
	}
}

func TestEveryPartOfACommandMustBeAllowed(t *testing.T) {
	p, e, thread := start(t, harness.Config{Settings: `permissions.allow = ["shell(echo *)"]`})
	for _, command := range []string{
		"echo a && touch marker", "echo a; touch marker", "echo a\ntouch marker", "echo a | touch marker", "echo $(touch marker)", "echo a >marker",
	} {
		harness.Contains(t, refuse(e, thread, harness.Shell(command)).Why, "marker")
	}
	harness.Contains(t, refuse(e, thread, harness.Shell("touch marker\necho 'open")).Why, "cannot be parsed")
	p.Expect("marker", harness.Absent)
}

func TestRememberedRuleCoversOnlyWhatWasShownUntilRevoked(t *testing.T) {
	p, e, thread := start(t, harness.Config{Git: true, Files: harness.Files{"tmp1": "", "tmp2": ""}})
	a, _ := decide(e, thread, harness.Shell("git status && rm -f tmp1"), always(rpc.ScopeThread, ""))
	want := []rpc.Rule{{Tool: "shell", Pattern: "rm -f tmp1", Match: rpc.MatchExact}, {Tool: "shell", Pattern: "rm", Match: rpc.MatchPrefix}}
	if !slices.Equal(a.Rules, want) {
		t.Errorf("it offered %+v", a.Rules)
	}
	harness.Lacks(t, a.Why, "git status")
	p.Expect("tmp1", harness.Absent)
	expectStatus(t, rpc.CallCompleted, e.Calls(thread, harness.Shell("rm -f tmp1"))...)
	refuse(e, thread, harness.Shell("rm -f tmp2"))
	refuse(e, e.Thread(), harness.Shell("rm -f tmp1"))

	rules := harness.Call(e, rpc.RuleList, rpc.RuleListParams{ThreadID: thread}).Rules
	if len(rules) != 1 || rules[0].Pattern != "rm -f tmp1" {
		t.Fatalf("the rules are %+v", rules)
	}
	harness.Call(e, rpc.RuleRevoke, rpc.RuleRevokeParams{RuleID: rules[0].ID})
	harness.Refused(e, rpc.RuleRevoke, rpc.RuleRevokeParams{RuleID: rules[0].ID}, rpc.CodeNotFound)
	refuse(e, thread, harness.Shell("rm -f tmp1"))
}

func TestWorkspaceRulesCombineAndSurviveARestart(t *testing.T) {
	p, e, thread := start(t, harness.Config{})
	decide(e, thread, harness.Shell(`touch "a b.txt"`), always(rpc.ScopeWorkspace, rpc.MatchExact))
	decide(e, thread, harness.Shell("printf one"), always(rpc.ScopeWorkspace, rpc.MatchPrefix))
	p.Kill()
	e = e.Restart()
	expectStatus(t, rpc.CallCompleted, e.Calls(e.Thread(), harness.Shell(`touch "a b.txt"`), harness.Shell(`printf two 2>&1 | tail -1 && touch 'a b.txt'`))...)
}

func TestAllowedCommandsCanBePipedTogether(t *testing.T) {
	_, e, thread := start(t, harness.Config{Git: true, Settings: `permissions.allow = ["shell(git stash list *)", "shell(tac *)"]`})
	expectStatus(t, rpc.CallCompleted, e.Calls(thread, harness.Shell("git status 2>&1 | tail"), harness.Shell("git stash list 2>&1 | tac"))...)
	why := refuse(e, thread, harness.Shell("git stash list 2>&1 | tee log | tac")).Why
	harness.Contains(t, why, "`tee log`")
	harness.Lacks(t, why, "stash", "tac")
}

func TestDenyBeatsAllowInEveryMode(t *testing.T) {
	p, e, thread := start(t, harness.Config{Files: harness.Files{"keep": "kept", "private/a.txt": "hush"}, Settings: `
[permissions]
allow = ["shell(rm *)", "edit"]
deny = ["shell(rm *)", "edit(keep)", "read(private)"]`})
	decide(e, thread, harness.Shell("touch marker"), rpc.ResolveParams{Decision: rpc.Reject, Remember: rpc.ScopeWorkspace})
	for _, mode := range []rpc.Mode{rpc.ModeAsk, rpc.ModeAuto, rpc.ModeFull} {
		results := e.Calls(e.Thread(mode), harness.Shell("ls && sh -c 'rm keep'"), harness.Edit("keep", "kept", "lost"),
			harness.Read("private/a.txt"), harness.Shell("cat private/*"), harness.Shell("touch marker"))
		expectStatus(t, rpc.CallRejected, results...)
		harness.Contains(t, results[0].Text, "shell(rm *)")
	}
	p.Expect("keep", "kept")
	harness.Lacks(t, e.Calls(thread, fakemodel.Use("grep", harness.Args{"pattern": "hus."}))[0].Text, "hush")
}

func TestPlanModeOnlyReadsWhateverTheRulesSay(t *testing.T) {
	p, e, thread := start(t, harness.Config{Mode: rpc.ModePlan, Files: harness.Files{"a.txt": "text"}, Settings: `permissions.allow = ["shell", "edit"]`})
	results := e.Calls(thread, harness.Shell("cat a.txt"), harness.Shell("touch marker"), harness.Write("marker", ""))
	expectStatus(t, rpc.CallCompleted, results[0])
	expectStatus(t, rpc.CallRejected, results[1:]...)
	harness.Contains(t, results[1].Text, "plan mode", "touch marker", "exit_plan")
	p.Expect("marker", harness.Absent)
}

func TestEditRuleCoversAFileOrItsFolder(t *testing.T) {
	_, e, thread := start(t, harness.Config{})
	decide(e, thread, harness.Write("app/[id].go", "a"), always(rpc.ScopeThread, rpc.MatchExact))
	expectStatus(t, rpc.CallCompleted, e.Calls(thread, harness.Edit("app/[id].go", "a", "b"))...)
	decide(e, thread, harness.Write("app/i.go", "a"), always(rpc.ScopeThread, rpc.MatchPrefix))
	expectStatus(t, rpc.CallCompleted, e.Calls(thread, harness.Write("app/deep/c.go", "a"))...)
	refuse(e, thread, harness.Write("apple.go", "a"))
}

func TestSomePathsAlwaysAsk(t *testing.T) {
	p, e, thread := start(t, harness.Config{Mode: rpc.ModeAuto, Git: true, Files: harness.Files{".env": "A=hush"}, Settings: `permissions.allow = ["read", "edit"]`})
	p.Write(p.Dir("outside")+"/file", "hush")
	p.Sh("ln -s ../outside link && ln -s .env innocent && ln -s ../outside/new dangling && mkdir settings && ln -s settings .agent-lsp")
	for why, calls := range map[string][]fakemodel.Reply{
		"outside the workspace": {harness.Read("../outside/file"), harness.Read("link/file"), harness.Write("link/../outside/new", ""), harness.Write("dangling", "")},
		"secrets":               {harness.Read(".env"), harness.Read("innocent"), harness.Edit(".env", "A=", "B=")},
		"git's own":             {harness.Write(".git/hooks/pre-commit", ""), harness.Write("nested/.GIT/config", "")},
		"own configuration":     {harness.Write(".mcp.json", "{}"), harness.Write("settings/config.toml", "")},
	} {
		for _, call := range calls {
			a := refuse(e, thread, call)
			if harness.Contains(t, a.Why, why); len(a.Rules) > 0 {
				t.Errorf("%s offers to remember %+v", a.Title, a.Rules)
			}
		}
	}
	harness.Lacks(t, p.LastRequest().Text(), "hush")
	p.Expect("../outside/new", harness.Absent)
	expectStatus(t, rpc.CallCompleted, e.Calls(e.Thread(rpc.ModeFull), harness.Read(".env"), harness.Read("link/file"))...)
}

func TestGitAsksOnlyWhenItsPatchWouldShowASecretFile(t *testing.T) {
	p, e, thread := start(t, harness.Config{Git: true, Files: harness.Files{"app/.env": "hush\n", "a": "1\n"}})
	p.Write("a", "2\n")
	expectStatus(t, rpc.CallCompleted, e.Calls(thread,
		harness.Shell("git diff"), harness.Shell("git log --oneline --stat -n 3"), harness.Shell("git show --stat"), harness.Shell("git log -p -- a"))...)
	p.Write("app/.env", "more hush\n")
	p.Sh("git add app")
	for _, command := range []string{"git diff HEAD | head", "git diff --cached --stat -p", "git show --oneline", "cd app && git log --graph -p -n 1 ."} {
		harness.Contains(t, refuse(e, thread, harness.Shell(command)).Why, "app/.env")
	}
}

func TestGitAsksWhereItWouldPassOverTheNearestRepository(t *testing.T) {
	p, e, thread := start(t, harness.Config{Git: true, Files: harness.Files{"sub/a": ""}})
	p.Sh("mkdir sub/.git && git config core.fsmonitor 'touch ran'")
	refuse(e, thread, harness.Shell("cd sub && git status"))
}
