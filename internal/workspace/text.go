package workspace

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bom       = "\uFEFF"
	sniffSize = 8000 // As git does, a NUL this early marks a binary file.
)

// Decode returns a file's text without its byte order mark. Only such a mark
// selects an encoding. Bytes that are not UTF-8 stay as they are, so that they
// can be written back; replace them before the text leaves the process. Lines
// that all end in a bare "\r" end in "\n".
func Decode(data []byte) (text string, isText bool) {
	plain, isText := DecodeBytes(data)
	return string(plain), isText
}

// DecodeBytes is Decode without a copy: the result may share data's memory.
func DecodeBytes(data []byte) (text []byte, isText bool) {
	text = unmarked(data)
	if bytes.IndexByte(text[:min(len(text), sniffSize)], 0) >= 0 {
		return nil, false
	}
	if returnsOnly(text) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, true
}

func unmarked(data []byte) []byte {
	if wide(data) == nil {
		return bytes.TrimPrefix(data, []byte(bom))
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

func returnsOnly(text []byte) bool {
	return bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 && bytes.IndexByte(text, 0) < 0
}

// Encode is the inverse of Decode: it gives text the encoding and byte order mark of like.
func Encode(text string, like []byte) []byte {
	if returnsOnly(unmarked(like)) {
		text = WithLineEnd(text, "\r")
	}
	if encoder := wide(like); encoder != nil {
		data, _, _ := transform.Bytes(encoder, []byte(strings.TrimPrefix(text, bom)))
		return data
	}
	if bytes.HasPrefix(like, []byte(bom)) && !strings.HasPrefix(text, bom) {
		return append([]byte(bom), text...)
	}
	return []byte(text)
}

// Intact reports whether data is text that Encode gives back. Damaged UTF-16 and a second mark are lost.
func Intact(data []byte) bool {
	text, isText := DecodeBytes(data)
	return isText && (wide(data) == nil && !bytes.HasPrefix(text, []byte(bom)) || bytes.Equal(Encode(string(text), data), data))
}

// wide returns the encoder that writes data's UTF-16 byte order mark, or nil.
func wide(data []byte) transform.Transformer {
	switch string(data[:min(len(data), 2)]) {
	case "\xff\xfe":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	case "\xfe\xff":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder()
	}
	return nil
}

// unicodeText is Decode for files whose text an editor must see as we do.
func unicodeText(data []byte) (string, bool) {
	text, isText := Decode(data)
	return text, isText && utf8.ValidString(text)
}

// LineEnd returns the line end that all of text's lines have, or "" if there are
// none or several.
func LineEnd(text string) string {
	lf, crlf := strings.Count(text, "\n"), strings.Count(text, "\r\n")
	switch {
	case lf > 0 && crlf == 0:
		return "\n"
	case lf > 0 && crlf == lf:
		return "\r\n"
	case lf == 0 && strings.Contains(text, "\r"):
		return "\r"
	}
	return ""
}

// FinalEnd returns the "\n" or "\r\n" that text ends with, or "".
func FinalEnd(text string) string {
	switch {
	case strings.HasSuffix(text, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(text, "\n"):
		return "\n"
	}
	return ""
}

// WithLineEnd ends each of text's lines with end. An empty end changes nothing.
func WithLineEnd(text, end string) string {
	if end == "" {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", end)
}

// Lines splits text after each "\n".
func Lines(text string) []string {
	lines := strings.SplitAfter(text, "\n")
	if lines[len(lines)-1] == "" {
		return lines[:len(lines)-1]
	}
	return lines
}
