package checkpoint

import (
	"bytes"
	"io/fs"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// kind says what is at a path. Kinds and reasons are stored as numbers.
type kind uint8

const (
	absent kind = iota
	file
	link
	folder
	skippedFile   // There is a file, and its content is not captured.
	skippedFolder // Nothing is known of what is below.
)

// reason says why a path is not captured.
type reason uint8

const (
	tooLarge reason = iota + 1
	unreadable
	special
	gitData
	ownData
	rebuildable
	overBudget
	crowded
	wholeHome
)

func (r reason) String() string {
	switch r {
	case tooLarge:
		return "it is larger than 64 MiB"
	case unreadable:
		return "it cannot be read"
	case special:
		return "it is a socket, a pipe or a device"
	case gitData:
		return "it is git's own data"
	case ownData:
		return "it is agent-lsp's data folder"
	case rebuildable:
		return "it is ignored and can be rebuilt"
	case overBudget:
		return "it is ignored and holds more than 2,000 entries or 64 MiB"
	case crowded:
		return "the workspace holds more than 500,000 entries or 8 GiB"
	default:
		return "it is a home or root folder"
	}
}

// modeBits are the parts of a mode that a rewind restores.
const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// state is what a path holds. Equal states are the same to a user.
type state struct {
	Kind kind        `json:"kind,omitzero"`
	Why  reason      `json:"why,omitzero"`
	Mode fs.FileMode `json:"mode,omitzero"` // Of a file or folder.
	Hash kv.Hash     `json:"hash,omitzero"` // Of a file's content or a link's target.
}

func (s state) skipped() bool { return s.Kind == skippedFile || s.Kind == skippedFolder }

func (s state) hasContent() bool { return s.Kind == file || s.Kind == link }

// sameContent reports whether two states differ in mode at most.
func (s state) sameContent(o state) bool { return s.Kind == o.Kind && s.Hash == o.Hash }

// hex returns the hash for content/read, or "".
func (s state) hex() string {
	if !s.hasContent() {
		return ""
	}
	return s.Hash.String()
}

// version is a state with its content.
type version struct {
	state
	data    []byte
	unsaved bool // It is in an editor's buffer.
}

func fileVersion(data []byte, mode fs.FileMode) version {
	return version{state: state{Kind: file, Mode: mode & modeBits, Hash: kv.Sum(data)}, data: data}
}

// isText is git's test, on the whole content.
func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 }

func changeKind(before, after state) rpc.ChangeKind {
	switch {
	case before.Kind == absent:
		return rpc.Created
	case after.Kind == absent:
		return rpc.Deleted
	default:
		return rpc.Modified
	}
}

// onlyFolders reports whether a change is no more than a folder's coming, going or mode.
func onlyFolders(before, after state) bool {
	return (before.Kind == folder || before.Kind == absent) && (after.Kind == folder || after.Kind == absent)
}
