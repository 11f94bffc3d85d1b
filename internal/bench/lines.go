//go:build linux

package main

import (
	"bufio"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// lines is JSON-RPC with a message on each line, and one request in flight.
type lines struct {
	p       *process
	lastID  int
	answers chan gjson.Result

	mu    sync.Mutex
	said  strings.Builder
	grown chan struct{}
}

// listen passes each of the agent's requests and notifications to handle, in order.
func (l *lines) listen(p *process, handle func(method string, id, params gjson.Result)) {
	l.p, l.answers, l.grown = p, make(chan gjson.Result, 1), make(chan struct{}, 1)
	go func() {
		defer close(l.answers)
		defer close(l.grown)
		in := bufio.NewScanner(p)
		for in.Buffer(make([]byte, 64<<10), 1<<30); in.Scan(); {
			message := gjson.Parse(in.Text())
			if method := message.Get("method"); method.Exists() {
				handle(method.Str, message.Get("id"), message.Get("params"))
			} else if message.Get("id").Exists() {
				l.answers <- message
			}
		}
	}()
}

func (l *lines) send(message object) {
	message["jsonrpc"] = "2.0"
	_, _ = l.p.Write(append(must(json.Marshal(message)), '\n')) // A failure shows as the end of the answers.
}

func (l *lines) request(method string, params object) gjson.Result {
	l.lastID++
	l.send(object{"id": l.lastID, "method": method, "params": params})
	answer := receive(l.answers, "the answer to "+method)
	expect(!answer.Get("error").Exists(), "%s: %s", method, answer.Get("error").Raw)
	return answer.Get("result")
}

func (l *lines) hear(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.said.WriteString(text)
	select {
	case l.grown <- struct{}{}:
	default:
	}
}

// take returns the text that has been heard, once there is enough. Some agents end a turn before its text.
func (l *lines) take(atLeast int) (said string) {
	for {
		l.mu.Lock()
		said += l.said.String()
		l.said.Reset()
		if l.mu.Unlock(); len(said) >= atLeast {
			return said
		}
		receive(l.grown, "the rest of the text")
	}
}

func textInput(text string) []object { return []object{{"type": "text", "text": text}} }

// acpClient speaks the Agent Client Protocol. It offers no files or terminal, and allows whatever is asked.
type acpClient struct {
	lines
	project, session string
}

func connectACP(s *site, p *process) client {
	c := &acpClient{project: s.project}
	c.listen(p, func(method string, id, params gjson.Result) {
		if method == "session/request_permission" {
			outcome := object{"outcome": "selected", "optionId": params.Get(`options.#(kind=="allow_once").optionId`).Str}
			c.send(object{"id": id.Value(), "result": object{"outcome": outcome}})
		} else if id.Exists() {
			c.send(object{"id": id.Value(), "error": object{"code": -32601, "message": "method not found"}})
		} else if params.Get("update.sessionUpdate").Str == "agent_message_chunk" {
			c.hear(params.Get("update.content.text").Str)
		}
	})
	c.request("initialize", object{"protocolVersion": 1, "clientCapabilities": object{}})
	return c
}

func (c *acpClient) create() string {
	c.session = c.request("session/new", object{"cwd": c.project, "mcpServers": []object{}}).Get("sessionId").Str
	return c.session
}

// load has the whole conversation replayed, which is the only way that ACP can show it.
func (c *acpClient) load(thread string) {
	c.session = thread
	c.request("session/load", object{"sessionId": thread, "cwd": c.project, "mcpServers": []object{}})
}

func (c *acpClient) prompt(text string, atLeast int) string {
	c.request("session/prompt", object{"sessionId": c.session, "prompt": textInput(text)})
	return c.take(atLeast)
}

func (c *acpClient) rewind() { c.prompt("/rewind", 1) }
