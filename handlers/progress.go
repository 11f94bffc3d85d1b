package handlers

import (
	"strconv"
	"sync"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// progress shows long work to every client that takes $/progress.
func (s *Server) progress(title string) (report func(message string), done func()) {
	var bars []*bar
	for _, c := range s.connections() {
		bars = append(bars, c.showBar(title, false))
	}
	report = func(message string) {
		for _, b := range bars {
			b.report(message)
		}
	}
	return report, func() {
		for _, b := range bars {
			b.end()
		}
	}
}

// A bar is one $/progress on one client. Its methods never block.
type bar struct {
	token  protocol.String
	latest chan string
	ended  chan struct{}
	end    func()
}

func (c *conn) showBar(title string, cancellable bool) *bar {
	b := &bar{
		token:  protocol.String("agent-lsp/" + strconv.FormatInt(c.server.progressID.Add(1), 10)),
		latest: make(chan string, 1),
		ended:  make(chan struct{}),
	}
	b.end = sync.OnceFunc(func() { close(b.ended) })
	if c.in(running) && c.caps.Window.WorkDoneProgress {
		go b.show(c.rpc, &protocol.WorkDoneProgressBegin{Kind: "begin", Title: title, Cancellable: &cancellable})
	}
	return b
}

// report replaces a message that has not been sent yet.
func (b *bar) report(message string) {
	select {
	case <-b.latest:
	default:
	}
	select {
	case b.latest <- message:
	default:
	}
}

// show returns when the bar or the connection ends.
func (b *bar) show(client *rpc.Conn, begin *protocol.WorkDoneProgressBegin) {
	if _, err := rpc.CreateProgress.Call(client.Context(), client, protocol.WorkDoneProgressCreateParams{Token: b.token}); err != nil {
		return
	}
	send := func(value any) {
		raw, _ := protocol.Marshal(value)
		rpc.Progress.Send(client.Send, protocol.ProgressParams{Token: b.token, Value: raw})
	}
	send(begin)
	defer send(&protocol.WorkDoneProgressEnd{Kind: "end"})
	for {
		select {
		case message := <-b.latest:
			send(&protocol.WorkDoneProgressReport{Kind: "report", Message: &message})
		case <-b.ended:
			return
		case <-client.Context().Done():
			return
		}
	}
}
