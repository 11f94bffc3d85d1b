package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ReadDisk is Read without regard to editors.
func ReadDisk(p Path) (File, error) {
	// Opening a device can have effects, so the type is looked at first.
	info, err := os.Lstat(p.Abs)
	switch {
	case absent(err):
		return File{}, nil
	case err != nil:
		return File{}, describe(p.Rel, err)
	case !info.Mode().IsRegular():
		return File{Exists: true, Mode: info.Mode()}, fmt.Errorf("%s is %w", p.Rel, ErrNotRegular)
	}
	file := File{Exists: true, Mode: info.Mode()}
	if info.Size() <= MaxFileSize {
		if file.Data, err = readInto(make([]byte, 0, info.Size()+1), p.Abs, MaxFileSize+1); err != nil {
			return File{}, describe(p.Rel, err)
		}
	}
	if info.Size() > MaxFileSize || len(file.Data) > MaxFileSize {
		return File{Exists: true, Mode: info.Mode()}, fmt.Errorf("%s is %w", p.Rel, ErrTooLarge)
	}
	return file, nil
}

// readInto appends a file's first limit bytes to buf.
func readInto(buf []byte, abs string, limit int) ([]byte, error) {
	f, err := OpenRead(abs)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for len(buf) < limit {
		if len(buf) == cap(buf) {
			buf = append(buf, 0)[:len(buf)]
		}
		n, err := f.Read(buf[len(buf):min(cap(buf), limit)])
		buf = buf[:len(buf)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return buf, nil
}

// readSmall returns the start of a file of settings, or nothing if it cannot be read.
func readSmall(abs string) []byte {
	data, _ := readInto(make([]byte, 0, 512), abs, 1<<20)
	return data
}

// Exists reports whether there is anything at a path, even a broken link.
func Exists(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}
