package checkpoint

import (
	"context"
	"strings"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// FileCount returns how many files a turn is known to have changed. Audit makes that all of them.
func (l *Log) FileCount(turn rpc.TurnID) (int, error) {
	paths := map[string]bool{}
	err := l.db.Scan(kv.Prefix(groupKeys.Dir(string(turn))), func(_, value []byte) error {
		if value[0] == 1 {
			paths[string(value[1:])] = true
		}
		return nil
	})
	return len(paths), err
}

// History lists a path's changes, newest first.
func (l *Log) History(ctx context.Context, p rpc.HistoryParams) (result rpc.HistoryResult, err error) {
	limit, err := rpc.PageSize(p.Limit, 100, 1000)
	if err != nil {
		return result, err
	}
	path := l.pathOf(p.Path)
	if path == "" || strings.ContainsRune(path, 0) {
		return result, rpc.Errorf(rpc.CodeInvalidParams, "%.80q names no file; give a file's path", p.Path)
	}
	if err := l.Audit(ctx); err != nil {
		return result, err
	}
	err = l.scanChanges(kv.Prefix(pathKeys(path)).Backward(), func(c change) error {
		result.Changes = append(result.Changes, rpc.PathChange{
			Kind: changeKind(c.Before, c.After), Author: c.By, Uncertain: c.Doubt != "", Time: c.seq.millis(),
			ThreadID: c.Author.Thread, TurnID: c.Author.Turn, Title: c.Author.Title, Before: c.Before.hex(), After: c.After.hex(),
		})
		if len(result.Changes) == limit {
			return kv.Stop
		}
		return nil
	})
	return result, err
}

// Rewinds lists the rewinds that were applied, newest first.
func (l *Log) Rewinds(p rpc.RewindListParams) (result rpc.RewindListResult, err error) {
	limit, err := rpc.PageSize(p.Limit, 20, 1000)
	if err != nil {
		return result, err
	}
	err = l.db.Scan(kv.Prefix(summaryKeys).Backward(), func(_, value []byte) error {
		var r rpc.Rewind
		if err := kv.Decode(value, &r); err != nil {
			return err
		}
		if p.ThreadID == "" || p.ThreadID == r.ThreadID {
			result.Rewinds = append(result.Rewinds, r)
		}
		if len(result.Rewinds) == limit {
			return kv.Stop
		}
		return nil
	})
	return result, err
}
