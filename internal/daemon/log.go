package daemon

import (
	"io"
	"os"
	"sync"

	"github.com/rs/zerolog"
)

const maxLogSize = 4 << 20

func openLogFile(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return f, unusable(err)
}

// newLogger logs to the owner's stderr, which is the file at path, so that a
// crash report lands among the lines that led up to it.
func newLogger(path, levelName string) zerolog.Logger {
	level, err := zerolog.ParseLevel(levelName)
	if err != nil || level == zerolog.NoLevel {
		level = zerolog.InfoLevel
	}
	out := &cappedLog{out: os.Stderr, path: path}
	if info, err := os.Stat(path); err == nil {
		out.size = info.Size()
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger()
}

// cappedLog moves a full log's lines to path.1. It empties the file in place,
// because stderr cannot follow a rename.
type cappedLog struct {
	out  io.Writer
	path string

	mu   sync.Mutex
	size int64
}

// Write never fails: there is nowhere to report that.
func (l *cappedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size += int64(len(line)); l.size > maxLogSize {
		if old, err := os.ReadFile(l.path); err == nil {
			_ = os.WriteFile(l.path+".1", old[max(0, len(old)-maxLogSize):], 0o600)
		}
		_ = os.Truncate(l.path, 0)
		l.size = int64(len(line))
	}
	_, _ = l.out.Write(line)
	return len(line), nil
}
