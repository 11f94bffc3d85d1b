package checkpoint

import (
	"encoding/binary"
	"io/fs"
	"strings"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// stat is what tells, without reading a file, that it has not changed. The
// zero stat is that of a path with nothing at it.
type stat struct {
	size, mtime, ctime int64
	inode              uint64
	mode               fs.FileMode
	linked             bool // A file with more than one name.
}

// entry is what the index knows of a path.
type entry struct {
	state
	stat stat
	// The stat proves nothing: it is missing, or so recent that another write
	// could have left the same times.
	racy bool
}

func (e entry) matches(st stat) bool { return !e.racy && e.stat == st }

type node struct {
	entry
	kids map[string]*node
}

// index holds the last known entry of every path. A path with no node is
// absent, unless it is below a skipped folder. The root is absent until the
// first capture has committed, and until then nothing counts as a change.
type index struct {
	root    node
	count   int
	bytes   int64
	skipped map[string]reason
	linked  map[string]struct{}
}

func loadIndex(db *kv.DB) (*index, error) {
	x := &index{skipped: map[string]reason{}, linked: map[string]struct{}{}}
	return x, scanIndex(db, func(path string, e entry) { x.set(path, e) })
}

// scanIndex visits the stored rows, each folder before what it holds.
func scanIndex(db *kv.DB, visit func(path string, e entry)) error {
	return db.Scan(kv.Prefix(indexKeys), func(key, value []byte) error {
		if len(value) != entrySize {
			return rpc.Errorf(rpc.CodeCorrupt, "the file index is damaged; run `agent-lsp doctor`")
		}
		visit(string(key[len(indexKeys):]), decodeEntry(value))
		return nil
	})
}

func (x *index) pending() bool { return x.root.Kind == absent }

func (x *index) find(path string) *node {
	n := &x.root
	for path != "" && n != nil {
		var base string
		base, path, _ = strings.Cut(path, "/")
		n = n.kids[base]
	}
	return n
}

func (x *index) get(path string) entry {
	if n := x.find(path); n != nil {
		return n.entry
	}
	return entry{}
}

// holds reports whether a path's folder is indexed, so that the path can be.
func (x *index) holds(path string) bool {
	if path == "" {
		return true
	}
	parent := parentOf(path)
	return x.get(parent).Kind == folder || parent == "" && x.pending()
}

// set replaces a path's entry. A folder that goes must have been emptied.
func (x *index) set(path string, e entry) {
	n := &x.root
	if path != "" {
		dir, base := split(path)
		parent := x.find(dir)
		if parent == nil {
			return
		}
		if n = parent.kids[base]; n == nil {
			if n = new(node); parent.kids == nil {
				parent.kids = map[string]*node{}
			}
			parent.kids[strings.Clone(base)] = n
		}
		if e.Kind == absent {
			delete(parent.kids, base)
		}
	}
	x.account(path, n.entry, -1)
	x.account(path, e, 1)
	n.entry = e
}

func (x *index) account(path string, e entry, sign int) {
	if e.Kind != absent {
		x.count += sign
	}
	if e.Kind == file {
		x.bytes += int64(sign) * e.stat.size
	}
	if sign < 0 {
		delete(x.skipped, path)
		delete(x.linked, path)
		return
	}
	if e.skipped() {
		x.skipped[path] = e.Why
	}
	if e.stat.linked {
		x.linked[path] = struct{}{}
	}
}

const entrySize = 76

func (e entry) encode(b []byte) []byte {
	b = append(b, byte(e.Kind), byte(e.Why), bit(e.racy), bit(e.stat.linked))
	b = binary.BigEndian.AppendUint32(b, uint32(e.Mode))
	b = binary.BigEndian.AppendUint32(b, uint32(e.stat.mode))
	for _, n := range [...]uint64{uint64(e.stat.size), uint64(e.stat.mtime), uint64(e.stat.ctime), e.stat.inode} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	return append(b, e.Hash[:]...)
}

func decodeEntry(b []byte) entry {
	mode := func(at int) fs.FileMode { return fs.FileMode(binary.BigEndian.Uint32(b[at:])) }
	number := func(at int) uint64 { return binary.BigEndian.Uint64(b[at:]) }
	return entry{
		state: state{Kind: kind(b[0]), Why: reason(b[1]), Mode: mode(4), Hash: kv.Hash(b[44:])},
		stat:  stat{size: int64(number(12)), mtime: int64(number(20)), ctime: int64(number(28)), inode: number(36), mode: mode(8), linked: b[3] == 1},
		racy:  b[2] == 1,
	}
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}
