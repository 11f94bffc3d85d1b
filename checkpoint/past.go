package checkpoint

import (
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

// maxPast bounds how far behind the disk an editor's buffer is taken to be.
const maxPast = 32

// held reports whether match accepts content that a file had on disk lately.
func (l *Log) held(p workspace.Path, match func(data []byte) bool) (found bool) {
	if l.load() != nil {
		return false
	}
	was := func(s state) bool {
		if s.Kind != file {
			return false
		}
		data, err := l.db.Blob(s.Hash)
		return err == nil && match(data)
	}
	l.mu.RLock()
	indexed := l.index.get(p.Rel).state
	l.mu.RUnlock()
	if was(indexed) {
		return true
	}
	seen := 0
	l.logError(l.scanChanges(kv.Prefix(pathKeys(p.Rel)).Backward(), func(c change) error {
		found = !c.InBuffer && was(c.Before)
		if seen++; found || seen == maxPast {
			return kv.Stop
		}
		return nil
	}))
	return found
}
