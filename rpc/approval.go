package rpc

import "github.com/go-json-experiment/json"

// Methods on approvals and rules.
const (
	// Lists pending approvals, the riskiest first and then the oldest.
	ApprovalList Request[ApprovalListParams, ApprovalListResult] = "approval/list"
	// Decides an approval. The first decision wins, and continues its turn, after a restart too.
	ApprovalResolve Request[ResolveParams, Receipt] = "approval/resolve"
	// Lists the rules in force: the workspace's, the configuration's and, if named, a thread's.
	RuleList Request[RuleListParams, RuleListResult] = "rule/list"
	// Removes a remembered rule.
	RuleRevoke Request[RuleRevokeParams, Empty] = "rule/revoke"

	// A call waits for a decision.
	ApprovalRequested Notification[ApprovalParams] = "approval/requested"
	// An approval ended, whoever ended it.
	ApprovalResolved Notification[ApprovalParams] = "approval/resolved"
)

// ApprovalID names an approval.
type ApprovalID string

// ApprovalKind says what is being asked.
type ApprovalKind string

// The approval kinds.
const (
	AskTool     ApprovalKind = "tool"     // May this call run?
	AskQuestion ApprovalKind = "question" // The model asks the question in detail. Approve with an answer.
	AskPlan     ApprovalKind = "plan"     // The model offers the plan in detail. Approving leaves plan mode.
)

// Risk ranks a call.
type Risk string

// The risks, in rising order.
const (
	RiskLow    Risk = "low"    // It changes nothing.
	RiskMedium Risk = "medium" // A rewind takes it back.
	RiskHigh   Risk = "high"   // It may reach what no rewind does.
)

// ApprovalStatus says whether and how an approval ended.
type ApprovalStatus string

// The approval statuses.
const (
	ApprovalPending   ApprovalStatus = "pending"
	ApprovalApproved  ApprovalStatus = "approved"
	ApprovalRejected  ApprovalStatus = "rejected"
	ApprovalCancelled ApprovalStatus = "cancelled"
	ApprovalTimedOut  ApprovalStatus = "timedOut"
	ApprovalFailed    ApprovalStatus = "failed" // Its turn failed first.
)

// Approval is a durable request for the user's decision.
type Approval struct {
	ID ApprovalID `json:"id"`
	// The root thread, whose queue holds it, and that thread's turn.
	ThreadID ThreadID `json:"threadId"`
	TurnID   TurnID   `json:"turnId"`
	// The sub-agent that asks, and its title.
	AgentID    ThreadID     `json:"agentId,omitzero"`
	AgentTitle string       `json:"agentTitle,omitzero"`
	CallID     CallID       `json:"callId"`
	Kind       ApprovalKind `json:"kind"`
	Tool       string       `json:"tool"`
	Title      string       `json:"title"`
	// Why this needs a decision, naming the part that no rule covers.
	Why string `json:"why,omitzero"`
	// The whole command, URL, arguments, question or plan.
	Detail string `json:"detail,omitzero"`
	// Suggested answers to a question.
	Choices     []string `json:"choices,omitzero"`
	Risk        Risk     `json:"risk"`
	ReadOnly    bool     `json:"readOnly"`
	Destructive bool     `json:"destructive"`
	OpenWorld   bool     `json:"openWorld"`
	// The paths or hosts that it touches.
	Resources []string `json:"resources,omitzero"`
	// Identifies exactly what would run.
	ArgumentHash string `json:"argumentHash"`
	// For an edit: a unified diff, and both texts by hash.
	Diff string    `json:"diff,omitzero"`
	Edit *EditView `json:"edit,omitzero"`
	// What remember would save. Empty when this kind of call always asks.
	Rules     []Rule         `json:"rules,omitzero"`
	Status    ApprovalStatus `json:"status"`
	Revision  int            `json:"revision"`
	CreatedAt int64          `json:"createdAt"`
	// The reason for a rejection, or the answer to a question.
	Reason string `json:"reason,omitzero"`
}

// EditView names a file's text before and after an edit, for content/read.
type EditView struct {
	Path string `json:"path"`
	// Absent for a new file.
	Before string `json:"before,omitzero"`
	After  string `json:"after"`
}

// ApprovalParams carries one approval.
type ApprovalParams struct {
	Approval Approval `json:"approval"`
}

// ApprovalListParams are the params of approval/list.
type ApprovalListParams struct {
	ThreadID ThreadID `json:"threadId,omitzero"`
	Cursor   string   `json:"cursor,omitzero"`
	// 100 by default, at most 1,000.
	Limit int `json:"limit,omitzero"`
}

// ApprovalListResult is a page of approvals.
type ApprovalListResult struct {
	Approvals  []Approval `json:"approvals"`
	NextCursor string     `json:"nextCursor,omitzero"`
}

// Decision answers an approval.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Reject  Decision = "reject"
)

// ResolveParams are the params of approval/resolve.
type ResolveParams struct {
	ApprovalID ApprovalID `json:"approvalId"`
	Decision   Decision   `json:"decision"`
	DecisionID string     `json:"decisionId,omitzero"`
	// Refuse the decision unless the approval is still at this revision.
	Revision int `json:"revision,omitzero"`
	// Passed to the model.
	Reason string `json:"reason,omitzero"`
	// The answer to a question.
	Answer string `json:"answer,omitzero"`
	// Also save the offered rules, to allow or deny as decided, in this scope.
	Remember RuleScope `json:"remember,omitzero"`
	// Which of the offered rules to save. Exact by default.
	Match RuleMatch `json:"match,omitzero"`
	// The mode that follows an accepted plan. ask by default.
	Mode Mode `json:"mode,omitzero"`
}

// Receipt acknowledges a decision.
type Receipt struct {
	Approval Approval `json:"approval"`
	Replayed bool     `json:"replayed"`
}

// RuleScope says where a rule holds.
type RuleScope string

// The rule scopes.
const (
	ScopeThread    RuleScope = "thread"
	ScopeWorkspace RuleScope = "workspace"
	ScopeConfig    RuleScope = "config" // From a configuration file; edit that to remove it.
)

// UnmarshalJSON also reads true as thread and false as no scope.
func (s *RuleScope) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "true":
		*s = ScopeThread
	case "false":
		*s = ""
	default:
		return json.Unmarshal(data, (*string)(s))
	}
	return nil
}

// RuleMatch says how a rule's pattern is compared.
type RuleMatch string

// The ways to match.
const (
	MatchExact  RuleMatch = "exact"
	MatchPrefix RuleMatch = "prefix"
)

// Rule allows or denies calls without asking. Deny beats allow.
type Rule struct {
	ID   string `json:"id,omitzero"`
	Tool string `json:"tool"`
	// A command, path or host. Empty matches every call of the tool.
	Pattern  string    `json:"pattern"`
	Match    RuleMatch `json:"match"`
	Deny     bool      `json:"deny,omitzero"`
	Scope    RuleScope `json:"scope,omitzero"`
	ThreadID ThreadID  `json:"threadId,omitzero"`
}

// RuleListParams are the params of rule/list.
type RuleListParams struct {
	ThreadID ThreadID `json:"threadId,omitzero"`
}

// RuleListResult lists rules.
type RuleListResult struct {
	Rules []Rule `json:"rules"`
}

// RuleRevokeParams are the params of rule/revoke.
type RuleRevokeParams struct {
	RuleID string `json:"ruleId"`
}
