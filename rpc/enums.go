// Code generated from rpc/ by `make generate`. DO NOT EDIT.

package rpc

import "reflect"

// enumValues returns the values of an enum, and nil for any other type.
func enumValues(t reflect.Type) []string {
	switch t {
	case reflect.TypeFor[Action]():
		return []string{"restore", "delete"}
	case reflect.TypeFor[ApprovalKind]():
		return []string{"tool", "question", "plan"}
	case reflect.TypeFor[ApprovalStatus]():
		return []string{"pending", "approved", "rejected", "cancelled", "timedOut", "failed"}
	case reflect.TypeFor[AuthorKind]():
		return []string{"user", "tool", "command", "rewind"}
	case reflect.TypeFor[CallStatus]():
		return []string{"completed", "failed", "rejected", "cancelled", "unknown"}
	case reflect.TypeFor[ChangeKind]():
		return []string{"created", "modified", "deleted"}
	case reflect.TypeFor[CheckpointKind]():
		return []string{"turn", "task", "named"}
	case reflect.TypeFor[CompactionTrigger]():
		return []string{"auto", "manual", "overflow", "clear"}
	case reflect.TypeFor[Decision]():
		return []string{"approve", "reject"}
	case reflect.TypeFor[DeltaKind]():
		return []string{"text", "reasoning", "toolOutput"}
	case reflect.TypeFor[EntryKind]():
		return []string{"user", "assistant", "toolCall", "toolResult", "compaction", "settings", "note", "warning", "retry", "turnEnd"}
	case reflect.TypeFor[ErrorCode]():
		return []string{"invalid_params", "thread_not_found", "thread_deleted", "turn_not_found", "turn_active", "no_active_turn", "request_conflict", "approval_not_found", "approval_resolved", "stale_revision", "stale_cursor", "stale_plan", "checkpoint_not_found", "not_found", "needs_consent", "too_large", "schema_mismatch", "build_mismatch", "config", "provider", "corrupt", "storage", "cancelled", "internal"}
	case reflect.TypeFor[ExportFormat]():
		return []string{"markdown", "archive"}
	case reflect.TypeFor[FailureCode]():
		return []string{"provider", "config", "storage", "tool_dispatch", "interrupted", "effect_outcome_unknown", "step_limit", "cost_limit", "repeat_limit", "context_limit", "output_limit"}
	case reflect.TypeFor[FileStatus]():
		return []string{"noop", "ok", "merged", "held", "conflict", "unrestorable"}
	case reflect.TypeFor[ForkPosition]():
		return []string{"at", "before"}
	case reflect.TypeFor[ImportClass]():
		return []string{"new", "identical", "fast-forward", "stale", "diverged"}
	case reflect.TypeFor[MCPState]():
		return []string{"connecting", "ready", "failed"}
	case reflect.TypeFor[Mode]():
		return []string{"plan", "ask", "auto", "full"}
	case reflect.TypeFor[PartType]():
		return []string{"text", "file", "selection", "image"}
	case reflect.TypeFor[RetryFrom]():
		return []string{"message", "step"}
	case reflect.TypeFor[RewindScope]():
		return []string{"both", "files", "conversation"}
	case reflect.TypeFor[Risk]():
		return []string{"low", "medium", "high"}
	case reflect.TypeFor[RuleMatch]():
		return []string{"exact", "prefix"}
	case reflect.TypeFor[RuleScope]():
		return []string{"thread", "workspace", "config"}
	case reflect.TypeFor[Source]():
		return []string{"user", "parent", "job", "task"}
	case reflect.TypeFor[ThreadStatus]():
		return []string{"idle", "running", "waiting", "interrupted"}
	case reflect.TypeFor[TodoStatus]():
		return []string{"pending", "in_progress", "completed"}
	case reflect.TypeFor[ToolKind]():
		return []string{"read", "edit", "search", "execute", "fetch", "task", "other"}
	case reflect.TypeFor[TurnStatus]():
		return []string{"completed", "failed", "cancelled"}
	}
	return nil
}
