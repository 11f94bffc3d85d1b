package thread_test

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// FuzzImport checks that whatever threads an archive holds are either refused or leave a consistent journal.
func FuzzImport(f *testing.F) {
	f.Add(`[{"id":"abc","title":"t","leaves":["abc-6","abc-2"],"todos":[{"text":"x","status":"pending"}],"entries":[
		{"id":"abc-1","seq":1,"kind":"user","turnId":"abc-1","time":1,"text":"hi"},
		{"id":"abc-2","seq":2,"parentId":"abc-1","kind":"assistant","turnId":"abc-1","time":2},
		{"id":"abc-3","seq":3,"parentId":"abc-1","kind":"toolCall","time":3,"call":{"name":"shell"}},
		{"id":"abc-4","seq":4,"parentId":"abc-3","kind":"toolResult","time":4,"result":{"callId":"abc-3"}},
		{"id":"abc-5","seq":5,"parentId":"abc-4","kind":"compaction","time":5,"compaction":{"firstKept":3,"trimBefore":9}},
		{"id":"abc-6","seq":6,"parentId":"abc-5","kind":"turnEnd","time":6,"end":{"status":"completed"}}]},
		{"id":"abc_d","parent":"abc","leaves":[""],"entries":[]}]`)
	f.Add(`[{"id":"abc","leaves":["x"],"entries":[{"id":"x","parentId":"x","kind":"user"}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		decode := func() (tree []*thread.Snapshot) {
			if json.Unmarshal([]byte(text), &tree) != nil {
				t.SkipNow()
			}
			return tree
		}
		tree := decode()
		db, err := kv.Open("store", kv.Options{FS: vfs.NewMem()})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = db.Close() }()
		j := thread.Open(db, func(string, any) {})
		_, err = j.Import(tree, rpc.ModeAsk, false)
		if err != nil && rpc.CodeOf(err) != rpc.CodeCorrupt {
			t.Fatalf("import: %v", err)
		}
		result, checkErr := j.Check()
		if checkErr != nil || len(result.Problems) > 0 || (err == nil) != (result.Threads > 0) {
			t.Fatalf("after an import that returned %v, the check gives %+v and %v", err, result, checkErr)
		}
		if err == nil {
			if _, err := j.Import(decode(), rpc.ModeAsk, true); err != nil {
				t.Fatalf("a second import: %v", err)
			}
		}
	})
}
