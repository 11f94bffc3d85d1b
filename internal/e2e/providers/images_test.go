package providers

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func picture(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height)))
	return out.Bytes()
}

// showing is input that is one picture, under the wrong type, with no text.
func (s *session) showing(data []byte) rpc.InputParams {
	return rpc.InputParams{ThreadID: s.thread, Input: []rpc.Part{{Type: rpc.PartImage, MimeType: "image/jpeg", Data: base64.StdEncoding.EncodeToString(data)}}}
}

func TestImagesReachTheModelInAFormThatItTakes(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		s.Write("shot.png", string(picture(30, 20)))
		s.Model.Script(harness.Together(harness.Read("shot.png"), harness.Read("a.txt")), done)
		s.Completed(harness.Call(s.Editor, rpc.TurnStart, s.showing(picture(9000, 90))).TurnID)
		got := images(s.LastRequest())
		if len(got) != 2 || got[0].Width != 2000 || got[0].Height != 20 || got[1].Width != 30 {
			t.Errorf("images: %+v", got)
		}
	})
}

func TestBadImagesAreRefusedOnEntry(t *testing.T) {
	t.Parallel()
	s := open(t, "anthropic", "")
	whole := picture(300, 300)
	harness.Contains(t, harness.Refused(s.Editor, rpc.TurnStart, s.showing([]byte("<svg/>")), rpc.CodeInvalidParams), "PNG")
	harness.Contains(t, harness.Refused(s.Editor, rpc.TurnStart, s.showing(whole[:len(whole)/2]), rpc.CodeInvalidParams), "damaged")
	hugeGIF := []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00")
	harness.Contains(t, harness.Refused(s.Editor, rpc.TurnStart, s.showing(hugeGIF), rpc.CodeTooLarge), "megapixels")
	atTheLimit := []byte("GIF89a\x10\x27\x10\x27\x00\x00\x00") // It passes the limit, and only then is found to have no pixels.
	harness.Contains(t, harness.Refused(s.Editor, rpc.TurnStart, s.showing(atTheLimit), rpc.CodeInvalidParams), "damaged")
	equal(t, "entries", len(s.Entries(s.thread, rpc.KindUser)), 0)
}

func TestARefusedImageLeavesRequestsAndStaysInTheThread(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		s.Model.Script(reply{Status: 400, Error: "Could not process image"}, done)
		s.Completed(harness.Call(s.Editor, rpc.TurnStart, s.showing(picture(8, 8))).TurnID)
		harness.Contains(t, s.said(rpc.KindWarning), "Could not process image")
		s.run(done)
		equal(t, "images sent", len(images(s.LastRequest())), 0)
		harness.Contains(t, s.LastRequest().Text(), "image was left out")
		equal(t, "images kept", len(s.Entries(s.thread, rpc.KindUser)[0].Attachments), 1)
	})
}
