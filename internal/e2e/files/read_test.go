package files

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestPagesTogetherAreTheWholeFile(t *testing.T) {
	var text, want, got strings.Builder
	for n := 1; n <= 3000; n++ {
		fmt.Fprintf(&text, "%s %d\r\n", strings.Repeat("é", n%20), n)
		fmt.Fprintf(&want, "%d\t%s %d\n", n, strings.Repeat("é", n%20), n)
	}
	s := start(t, harness.Files{"a": text.String()})
	for offset, more := 1, true; more; {
		var page string
		page, _, more = strings.Cut(s.ok(use("read_file", "path", "a", "offset", offset)), "\n[Lines ")
		got.WriteString(page + "\n")
		offset += strings.Count(page, "\n") + 1
	}
	if got.String() != want.String() {
		t.Errorf("the pages hold %d bytes, want %d", got.Len(), want.Len())
	}
	s.gives(use("read_file", "path", "a", "offset", 20, "limit", 2), "20\t 20\n21\té 21\n[Lines 20-21 of 3000. Go on with offset 22.]")
	s.fails(use("read_file", "path", "a", "offset", 3001), "only 3000 lines")
	s.fails(use("read_file", "path", "a", "offset", -1), "negative")
}

func TestAPageFitsASmallWindowWithNoGap(t *testing.T) {
	s := start(t, harness.Files{"a": strings.Repeat("some words on a line\n", 2000)})
	s.Settings("[models.\"" + s.e.State(s.thread).Model + "\"]\nwindow = 20000\nmax_output = 1000\n")
	harness.Lacks(t, s.ok(harness.Read("a"), "Go on with offset"), "left out")
}

func TestLongOutputIsCutBetweenCharacters(t *testing.T) {
	s := start(t, harness.Files{"a": "x" + strings.Repeat("😀", 1<<20) + "needle" + strings.Repeat("😀", 999) + "\nnext\n"})
	for _, text := range []string{
		s.ok(harness.Read("a"), "😀… [", "2\tnext"),
		s.ok(use("read_file", "path", "a", "limit", 1), strings.Repeat("😀", 3000)),
		s.ok(use("grep", "pattern", "needle"), "a:1:…😀", "😀needle😀"),
		s.ok(harness.Shell("cat a"), "x😀", "😀\nnext"),
	} {
		if harness.Lacks(t, text, "\uFFFD"); len(text) > 34<<10 {
			t.Errorf("the model was sent %d bytes", len(text))
		}
	}
}

func TestReadingWhatIsNotAPlainTextFile(t *testing.T) {
	s := start(t, harness.Files{"dir/a": "", "dir/sub/b": "", "dir/two\nlines": "", "a.zip": "PK\x03\x04\x00", "wide": utf16LE("é\r\n"), "huge": ""})
	s.Sh("mkfifo pipe")
	if err := os.Truncate(s.Path("huge"), 5<<30); err != nil {
		t.Fatal(err)
	}
	s.gives(harness.Read("dir"), "dir is a folder:\n1\ta\n2\tsub/\n3\t\"two\\nlines\"")
	s.gives(harness.Read("wide"), "1\té")
	s.ok(harness.Read("dir/a"), "empty")
	s.ok(harness.Read("a.zip"), "binary", "application/zip")
	s.fails(harness.Read("pipe"), "not a regular file")
	s.fails(harness.Write("pipe", "x"), "not a regular file")
	s.fails(harness.Read("huge"), "64 MiB", "command")
	s.fails(harness.Read("missing"), "does not exist", "glob")
}

func picture(t *testing.T, width int) string {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 10))); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestImagesReachTheModelInASizeThatItTakes(t *testing.T) {
	s := start(t, harness.Files{"wide.png": picture(t, 9000), "cut.png": picture(t, 50)[:40]})
	s.ok(harness.Read("wide.png"))
	images := s.LastRequest().Last().Images
	if len(images) != 1 || images[0].Width != 2000 {
		t.Errorf("the model was sent %v", images)
	}
	s.fails(harness.Read("cut.png"), "damaged")
}

func TestAttachedFilesSelectionsAndImagesReachTheModel(t *testing.T) {
	s := start(t, harness.Files{"a": "disk\n", "b": "one\ntwo\nthree\n", "dir/c": "", "p.png": picture(t, 5)})
	s.e.Type("a", "typed\n")
	send := func(parts ...rpc.Part) rpc.InputParams { return rpc.InputParams{ThreadID: s.thread, Input: parts} }
	s.Model.Script(harness.Write("a", "new\n"), fakemodel.Say("done"))
	s.e.Completed(harness.Call(s.e, rpc.TurnStart, send(
		rpc.Part{Type: rpc.PartFile, Path: "a"}, rpc.Part{Type: rpc.PartFile, Path: "dir"},
		rpc.Part{Type: rpc.PartSelection, Path: "b", StartLine: 2, EndLine: 2},
		rpc.Part{Type: rpc.PartSelection, Path: "b", StartLine: 3, EndLine: 3, Text: "hre"},
		rpc.Part{Type: rpc.PartImage, Path: "p.png"},
	)).TurnID)
	message := s.Request(1).Last()
	harness.Contains(t, message.Text, "1\ttyped", "dir is a folder:\n1\tc", "lines 2-2 of b:\n2\ttwo", "lines 3-3:\nhre")
	if harness.Lacks(t, message.Text, "\tone", "\tthree"); len(message.Images) != 1 {
		t.Errorf("%d images", len(message.Images))
	}
	s.Expect("a", "new\n") // Attaching it counts as a read.

	harness.Contains(t, harness.Refused(s.e, rpc.TurnStart, send(rpc.Part{Type: rpc.PartFile, Path: "gone"}), rpc.CodeInvalidParams), "gone does not exist; check the path")
	harness.Contains(t, harness.Refused(s.e, rpc.TurnStart, send(rpc.Part{Type: rpc.PartImage, Path: "b"}), rpc.CodeInvalidParams), "attach it as a file")
}
