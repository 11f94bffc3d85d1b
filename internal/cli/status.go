package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/term"
)

// statusDelay is how long the screen is still before the status appears, so that quick work does not flicker.
const statusDelay = 400 * time.Millisecond

// working names what the user is waiting for, or nothing with "". A terminal
// shows it, with the time so far, until the next output.
func (s *screen) working(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if what == "" {
		s.eraseStatus()
	}
	if s.status != what {
		s.status, s.since = what, time.Now()
	}
}

// progress names long work of the server's, which is shown in place of the status.
func (s *screen) progress(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.server = what
}

func (s *screen) notesToOutput() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.note = s.out
}

// animate keeps the status drawn until ctx ends.
func (s *screen) animate(ctx context.Context) {
	ticker := time.NewTicker(statusDelay / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.drawStatus()
		case <-ctx.Done():
			return
		}
	}
}

func (s *screen) drawStatus() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.note.terminal || s.status == "" || s.open != nil || min(time.Since(s.lastWrite), time.Since(s.since)) < statusDelay {
		return
	}
	width, _, _ := term.GetSize(int(s.note.file.Fd()))
	status := fmt.Sprintf("%s… %ds", brief(cmp.Or(s.server, s.status), max(width-12, 20)), int(time.Since(s.since).Seconds()))
	s.note.put("\r" + s.note.paint(dim, status) + "\x1b[K")
	s.drawn = true
}

func (s *screen) eraseStatus() {
	if s.drawn {
		s.note.put("\r\x1b[K")
		s.drawn = false
	}
}
