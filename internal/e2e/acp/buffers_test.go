package acp

import (
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func withFS(t *testing.T, canWrite bool) *editor {
	e := connect(project(t, rpc.ModeFull), sdk.FileSystemCapabilities{ReadTextFile: true, WriteTextFile: canWrite})
	e.newSession()
	return e
}

func TestUnsavedTextIsReadEditedAndKeptByARewind(t *testing.T) {
	e := withFS(t, true)
	typed := poem + "😀 typed here\n"
	e.hold("poem.txt", typed)
	e.prompt("go", harness.Read("poem.txt"), harness.Edit("poem.txt", "here", "there"), harness.Edit("poem.txt", "one", "ONE"))
	harness.Contains(t, e.Request(2).Text(), "typed here")
	edited := strings.Replace(poem, "one", "ONE", 1) + "😀 typed there\n"
	e.Expect("poem.txt", edited)

	e.hold("poem.txt", strings.Replace(edited, "four", "mine", 1))
	e.choose("Rewind")
	e.prompt("/rewind")
	e.Expect("poem.txt", strings.Replace(typed, "four", "mine", 1))
}

func TestABufferThatHasNotReloadedDoesNotShadowTheDisk(t *testing.T) {
	e := withFS(t, true)
	e.Write("other.txt", "a\nb\n")
	e.hold("poem.txt", poem)
	e.hold("other.txt", "a\nb\n")
	e.prompt("go", harness.Edit("poem.txt", "one", "ONE"), harness.Edit("poem.txt", "two", "TWO"),
		harness.Shell("echo c >> other.txt"), harness.Edit("other.txt", "a", "A"), harness.Write("new.txt", "x"))
	e.prompt("more", harness.Edit("poem.txt", "three", "THREE"), harness.Edit("other.txt", "b", "B"))
	e.Expect("poem.txt", "ONE\nTWO\nTHREE\nfour\nfive\nsix\nseven\n")
	e.Expect("other.txt", "A\nB\nc\n")
	e.Expect("new.txt", "x")
}

func TestAClientsViewOfEncodingsAndLineEndsChangesNoBytes(t *testing.T) {
	e := withFS(t, true)
	e.Write("dos.txt", "\uFEFFa\r\nb\r\n")
	e.hold("dos.txt", "a\nb\n")
	e.Write("latin.txt", "caf\xe9\nb\n")
	e.prompt("go", harness.Edit("dos.txt", "b", "B"), harness.Edit("latin.txt", "b", "B"))
	e.Expect("dos.txt", "\uFEFFa\r\nB\r\n")
	e.Expect("latin.txt", "caf\xe9\nB\n")
}

func TestUnsavedTextThatCannotBeWrittenIsLeftAlone(t *testing.T) {
	e := withFS(t, false)
	e.hold("poem.txt", poem+"typed\n")
	e.prompt("go", harness.Edit("poem.txt", "one", "ONE"))
	e.Expect("poem.txt", poem)
	harness.Contains(t, e.LastRequest().Text(), "save it first")
}

func TestAFileOverTheLimitComesFromTheDisk(t *testing.T) {
	e := withFS(t, true)
	for name, size := range map[string]int{"at": 2 << 20, "over": 2<<20 + 1} {
		e.Write(name, "saved\n"+strings.Repeat("x", size-6))
		e.hold(name, "typed\n")
	}
	e.prompt("go", harness.Read("at"), harness.Read("over"))
	harness.Contains(t, e.Request(2).Last().Text, "typed")
	harness.Contains(t, e.Request(3).Last().Text, "saved")
}
