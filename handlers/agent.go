package handlers

import "github.com/agent-lsp/agent-lsp/rpc"

// routeAgent registers the requests that the agent answers.
func (c *conn) routeAgent() {
	a := c.server.agent

	serve(c, rpc.ThreadCreate, a.ThreadCreate)
	serve(c, rpc.ThreadList, a.ThreadList)
	serve(c, rpc.ThreadRead, a.ThreadRead)
	serve(c, rpc.ThreadUpdate, a.ThreadUpdate)
	serve(c, rpc.ThreadFork, a.ThreadFork)
	serve(c, rpc.ThreadDelete, a.ThreadDelete)
	serve(c, rpc.ThreadCompact, a.ThreadCompact)
	serve(c, rpc.ThreadClear, a.ThreadClear)
	serve(c, rpc.ThreadContext, a.ThreadContext)
	serve(c, rpc.ThreadBranches, a.ThreadBranches)
	serve(c, rpc.ThreadSwitch, a.ThreadSwitch)
	serve(c, rpc.ThreadSetTodos, a.ThreadSetTodos)
	serve(c, rpc.ThreadExport, a.ThreadExport)
	serve(c, rpc.ThreadImport, a.ThreadImport)
	serve(c, rpc.ArtifactRead, a.ArtifactRead)

	serve(c, rpc.TurnStart, a.TurnStart)
	serve(c, rpc.TurnSteer, a.TurnSteer)
	serve(c, rpc.TurnQueue, a.TurnQueue)
	serve(c, rpc.QueueEdit, a.QueueEdit)
	serve(c, rpc.QueueWithdraw, a.QueueWithdraw)
	serve(c, rpc.TurnCancel, a.TurnCancel)
	serve(c, rpc.TurnResume, a.TurnResume)
	serve(c, rpc.TurnRetry, a.TurnRetry)

	serve(c, rpc.ApprovalList, a.ApprovalList)
	serve(c, rpc.ApprovalResolve, a.ApprovalResolve)
	serve(c, rpc.RuleList, a.RuleList)
	serve(c, rpc.RuleRevoke, a.RuleRevoke)

	serve(c, rpc.CheckpointCreate, a.CheckpointCreate)
	serve(c, rpc.CheckpointList, a.CheckpointList)
	serve(c, rpc.CheckpointDiff, a.CheckpointDiff)
	serve(c, rpc.CheckpointHistory, a.CheckpointHistory)
	serve(c, rpc.CheckpointUsage, a.CheckpointUsage)
	serve(c, rpc.ContentRead, a.ContentRead)
	serve(c, rpc.ReviewList, a.ReviewList)
	serve(c, rpc.ReviewKeep, a.ReviewKeep)
	serve(c, rpc.RewindPlan, a.RewindPlan)
	serve(c, rpc.RewindApply, a.RewindApply)
	serve(c, rpc.RewindList, a.RewindList)

	serve(c, rpc.WorkspaceStatus, a.WorkspaceStatus)
	serve(c, rpc.WorkspaceTrust, a.WorkspaceTrust)
	serve(c, rpc.WorkspaceFiles, a.WorkspaceFiles)
	serve(c, rpc.ModelList, a.ModelList)
	serve(c, rpc.CommandList, a.CommandList)
	serve(c, rpc.JobList, a.JobList)
	serve(c, rpc.JobStop, a.JobStop)
	serve(c, rpc.MCPList, a.MCPList)
	serve(c, rpc.StoreCheck, a.StoreCheck)
	serve(c, rpc.StoreGC, a.StoreGC)
}
