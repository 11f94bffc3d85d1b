package mcp

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// TestMain makes the test binary an MCP server too. It is written by hand, to do what no SDK would.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		serve()
		return
	}
	os.Exit(m.Run())
}

type object = map[string]any

type request struct {
	ID     any    `json:"id"`
	Method string `json:"method"`
	Params struct {
		Name      string `json:"name"`
		Arguments struct {
			Text string `json:"text"`
			Size int    `json:"size"`
		} `json:"arguments"`
	} `json:"params"`
}

var longName = strings.Repeat("n", 90)

func tool(name string) object { return object{"name": name, "inputSchema": object{"type": "object"}} }

func serve() {
	fmt.Println("Server starting...")
	tools := []object{
		tool("echo"), tool("env"), tool("big"), tool("write"), tool("hang"), tool("freeze"), tool("deafen"), tool("crash"), tool("grow"),
		tool("dotted.name"), tool("dotted_name"), tool(longName),
		{"name": "look", "inputSchema": object{"type": "object"}, "annotations": object{"readOnlyHint": true}},
		{"name": "listy", "inputSchema": object{"type": "array"}},
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		_ = json.Unmarshal(lines.Bytes(), &r)
		switch r.Method {
		case "initialize":
			reply(r, object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{"listChanged": true}}, "serverInfo": object{"name": "t", "version": "1"}})
		case "ping":
			reply(r, object{})
		case "tools/list":
			reply(r, object{"tools": tools})
		case "tools/call":
			if r.Params.Name == "grow" {
				tools = append(tools, tool("grown"))
				fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
			}
			if call(r); r.Params.Name == "deafen" {
				time.Sleep(time.Hour)
			}
		}
	}
}

func call(r request) {
	text := fmt.Sprintf("%s %s from %d", r.Params.Name, r.Params.Arguments.Text, os.Getpid())
	switch r.Params.Name {
	case "env":
		text = strings.Join(os.Environ(), "\n")
	case "big":
		text = strings.Repeat("x", r.Params.Arguments.Size) + "END"
	case "write":
		_ = os.WriteFile("written", []byte("by the server"), 0o644)
	case "hang":
		_ = os.WriteFile("hanging", nil, 0o644)
		return
	case "freeze":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "crash":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(1)
	}
	reply(r, object{"content": []object{{"type": "text", "text": text}}})
}

func reply(r request, result object) {
	data, _ := json.Marshal(object{"jsonrpc": "2.0", "id": r.ID, "result": result})
	_, _ = os.Stdout.Write(append(data, '\n'))
}
