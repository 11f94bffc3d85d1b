package rpc

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// ErrorCode is the stable data.code of an error response.
type ErrorCode string

// The error codes.
const (
	CodeInvalidParams      ErrorCode = "invalid_params"       // A parameter is missing or wrong.
	CodeThreadNotFound     ErrorCode = "thread_not_found"     // No such thread was ever in this workspace.
	CodeThreadDeleted      ErrorCode = "thread_deleted"       // The thread was deleted.
	CodeTurnNotFound       ErrorCode = "turn_not_found"       // The turn is not on the thread's current branch.
	CodeTurnActive         ErrorCode = "turn_active"          // A turn is running: steer, queue, cancel or wait.
	CodeNoActiveTurn       ErrorCode = "no_active_turn"       // There is no turn to steer or resume.
	CodeRequestConflict    ErrorCode = "request_conflict"     // The idempotency key was used with other content.
	CodeApprovalNotFound   ErrorCode = "approval_not_found"   // No such approval.
	CodeApprovalResolved   ErrorCode = "approval_resolved"    // The approval has already ended.
	CodeStaleRevision      ErrorCode = "stale_revision"       // The record changed since it was read.
	CodeStaleCursor        ErrorCode = "stale_cursor"         // The cursor is off the current branch.
	CodeStalePlan          ErrorCode = "stale_plan"           // The plan is unknown, or something changed since its preview.
	CodeCheckpointNotFound ErrorCode = "checkpoint_not_found" // No such checkpoint or rewind.
	CodeNotFound           ErrorCode = "not_found"            // No such content, artifact, branch, queued input, rule or job.
	CodeNeedsConsent       ErrorCode = "needs_consent"        // The import would replace newer or different history.
	CodeTooLarge           ErrorCode = "too_large"            // The input is past a stated limit.
	CodeSchemaMismatch     ErrorCode = "schema_mismatch"      // The store or archive is in a newer format.
	CodeBuildMismatch      ErrorCode = "build_mismatch"       // Another build owns the workspace and is busy.
	CodeConfig             ErrorCode = "config"               // A setting is missing or wrong.
	CodeProvider           ErrorCode = "provider"             // The model's provider failed.
	CodeCorrupt            ErrorCode = "corrupt"              // Stored data is damaged.
	CodeStorage            ErrorCode = "storage"              // The store could not be read or written.
	CodeCancelled          ErrorCode = "cancelled"            // The request was cancelled.
	CodeInternal           ErrorCode = "internal"             // A fault in agent-lsp; the log has the detail.
)

// ErrorData is the data member of an error response.
type ErrorData struct {
	Code ErrorCode `json:"code"`
}

// Error is a failure with a stable code. Its message names the cause and the
// next step. Any package may return one, wrapped or not.
type Error struct {
	Code ErrorCode
	err  error
}

// Errorf formats an *Error as fmt.Errorf does.
func Errorf(code ErrorCode, format string, args ...any) error {
	return &Error{code, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// CodeOf returns the code of the outermost *Error in err, or "".
func CodeOf(err error) ErrorCode {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

func fromWire(err error) error {
	var data ErrorData
	if wire, ok := errors.AsType[*jsonrpc2.Error](err); ok && json.Unmarshal(wire.Data, &data) == nil && data.Code != "" {
		return &Error{data.Code, wire}
	}
	return err
}

// requestFailed is LSP's number for a request that was understood and did not succeed.
const requestFailed jsonrpc2.Code = -32803

// toWire is the one place where an error becomes a JSON-RPC error.
func toWire(err error) *jsonrpc2.Error {
	if wire, ok := err.(*jsonrpc2.Error); ok { //nolint:errorlint // A wrapped one is a peer's answer to another request.
		return wire
	}
	code := CodeOf(err)
	if code == "" && errors.Is(err, context.Canceled) {
		code = CodeCancelled
	} else if code == "" {
		code = CodeInternal
	}
	number := requestFailed
	switch code {
	case CodeInvalidParams:
		number = jsonrpc2.InvalidParams
	case CodeCancelled:
		number = protocol.CodeRequestCancelled
	case CodeInternal:
		number = jsonrpc2.InternalError
	}
	data, _ := json.Marshal(ErrorData{code})
	return &jsonrpc2.Error{Code: number, Message: err.Error(), Data: data}
}
