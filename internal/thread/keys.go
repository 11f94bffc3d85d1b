package thread

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// A table is one kind of record under a thread's prefix.
type table string

const (
	entries   table = "e" // by seq: Record
	turns     table = "u" // by seq: Mark, for each entry that is a turn's user message
	texts     table = "x" // by seq: a message's text in lower case, for search
	approvals table = "a" // by the call's seq: approval
	branches  table = "b" // by leaf seq: a branch that was left
	blobs     table = "r" // by hash: the seq of the first entry that needs the blob
	receipts  table = "q" // by the hash of a requestId: receipt
	inputs    table = "i" // by queue id: Input
	children  table = "c" // by order of creation: a sub-agent's id
	borrowers table = "f" // by a fork's id: the last seq that it shares
)

func (t table) of(id rpc.ThreadID) kv.Key { return threadKey(id).Dir(string(t)) }

func threadKey(id rpc.ThreadID) kv.Key { return kv.Threads.Dir(string(id)) }
func stateKey(id rpc.ThreadID) kv.Key  { return threadKey(id).Str("s") }

// inFlight lists the threads that recovery must look at.
const inFlight = kv.Lists + "w/"

// shelf returns the list, by recency, of archived or other threads.
func shelf(archived, rootOnly bool) kv.Key {
	name := "open"
	if archived {
		name = "archived"
	}
	if rootOnly {
		name += "-roots"
	}
	return kv.Lists.Dir(name)
}

// A root's id is 12 random characters. A sub-agent's is its root's, an
// underscore and 8 more. An entry's is its thread's, a hyphen and its seq. So
// every id leads to its record and its lock without a look-up.

func randomID(n int) string { return strings.ToLower(rand.Text()[:n]) }

func validID(id rpc.ThreadID) bool {
	return id != "" && len(id) <= 21 && strings.Trim(string(id), "abcdefghijklmnopqrstuvwxyz234567_") == ""
}

// RootOf returns the top of a thread's tree.
func RootOf(id rpc.ThreadID) rpc.ThreadID {
	root, _, _ := strings.Cut(string(id), "_")
	return rpc.ThreadID(root)
}

func entryID(id rpc.ThreadID, seq uint64) rpc.EntryID {
	return rpc.EntryID(string(id) + "-" + strconv.FormatUint(seq, 10))
}

// locate splits an entry's id. The seq is 0 if it is not one.
func locate(id rpc.EntryID) (rpc.ThreadID, uint64) {
	owner, number, _ := strings.Cut(string(id), "-")
	seq, _ := strconv.ParseUint(number, 10, 63)
	return rpc.ThreadID(owner), seq
}

// ownerOf returns the thread that made an entry.
func ownerOf(id rpc.EntryID) rpc.ThreadID {
	owner, _ := locate(id)
	return owner
}
