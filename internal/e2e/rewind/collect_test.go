package rewind

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestForkRewindsAfterItsSourceIsCollected(t *testing.T) {
	p := with(t, files{"a": "old\n", "b": "old\n"})
	p.Model.Script(fakemodel.Reply{When: "help", Calls: edit("b", "old", "new").Calls}, fakemodel.Reply{When: "help", Text: "ok"})
	turn := p.turn(shell("echo new >a"), fakemodel.Use("task", harness.Args{"prompt": "help"}))
	source := p.thread
	p.thread = harness.Call(p.e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: source}).Thread.ID
	harness.Call(p.e, rpc.ThreadDelete, rpc.ThreadParams{ThreadID: source})
	harness.Call(p.e, rpc.StoreGC, rpc.Empty{})
	p.apply(p.plan(p.since(turn), "restore ok a", "restore ok b"))
	expect(t, "the files", p.Files(), files{"a": "old\n", "b": "old\n"})
}

func TestQuotaDropsTheOldestHistoryAndSparesTheLastTurn(t *testing.T) {
	p := with(t, files{"first": noise(1, 2<<20), "second": noise(2, 2<<20)})
	mark := p.checkpoint("").CheckpointID
	first, second := p.turn(shell("rm first")), p.turn(shell("rm second"))
	p.Settings("[checkpoints]\nquota_mb = 1\n")
	harness.Call(p.e, rpc.StoreGC, rpc.Empty{})
	expect(t, "changes left", p.usage().Changes, 1)

	harness.Contains(t, p.plan(p.since(first), "restore unrestorable first", "restore ok second").Files[0].Reason, "quota")
	harness.Contains(t, strings.Join(p.plan(rpc.PlanParams{CheckpointID: mark}, "restore ok second").Untracked, "\n"), "were dropped")
	harness.Refused(p.e, rpc.ContentRead, rpc.ContentParams{Hash: kv.Sum([]byte(noise(1, 2<<20))).String()}, rpc.CodeNotFound)
	p.apply(p.plan(p.since(second), "restore ok second"))
	p.Expect("second", noise(2, 2<<20))
}

// backdate moves every change into the past. The keys of a change end with its time.
func backdate(db *kv.DB, b *kv.Batch) error {
	return db.Scan(kv.Prefix(kv.Files), func(key, value []byte) error {
		if space := key[len(kv.Files)]; strings.ContainsRune("plg", rune(space)) {
			b.Delete(kv.Key(key))
			b.Set(kv.Key(key[:len(key)-8]).Num(kv.LastNum(key)-uint64((90*24*time.Hour).Microseconds())), value)
		}
		return nil
	})
}

func TestOldHistoryIsDroppedAndItsConversationKept(t *testing.T) {
	p := with(t, files{"a": "old\n", "b": "old\n"})
	old := p.turn(edit("a", "old", "new"))
	p.inStore(backdate)
	p.turn(edit("b", "old", "new"))
	p.Eventually("a collection has followed the turn", func() bool { return len(p.history("a")) == 0 })
	expect(t, "prompts", p.e.Texts(p.thread, rpc.KindUser), []string{"go", "go"})
	harness.Contains(t, p.plan(p.since(old), "restore unrestorable a", "restore ok b").Files[0].Reason, "age limit")
}

func TestCollectionBesideTurnsLosesNothing(t *testing.T) {
	p := with(t, files{"f": "0\n"})
	collector, done := p.Editor(), make(chan struct{})
	var collecting sync.WaitGroup
	defer collecting.Wait()
	defer close(done)
	collecting.Go(func() {
		for {
			if _, err := harness.Try(collector, rpc.StoreGC, rpc.Empty{}); err != nil {
				t.Error(err)
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	for i := range 8 {
		p.Write("f", numbered(3, 1, fmt.Sprint("user ", i)))
		p.roundTrip(edit("f", "line 2.", fmt.Sprint("tool ", i)), shell(fmt.Sprintf("echo command %d | tee made >>f", i)))
	}
}
