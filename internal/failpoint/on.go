//go:build failpoints

package failpoint

import (
	"os"
	"strconv"
	"strings"
	"sync/atomic"
)

// AGENT_LSP_FAILPOINT is "name=kill", "name=panic" or "name=hang", with "@n" to act on the
// nth hit in place of the first.
var armed, action, remaining = parse(os.Getenv("AGENT_LSP_FAILPOINT"))

func parse(spec string) (name, action string, remaining *atomic.Int64) {
	spec, nth, _ := strings.Cut(spec, "@")
	name, action, _ = strings.Cut(spec, "=")
	n, _ := strconv.ParseInt(nth, 10, 64)
	remaining = new(atomic.Int64)
	remaining.Store(max(n, 1))
	return name, action, remaining
}

// Hit marks a place where a test may kill the process, or make the caller panic or hang.
func Hit(name string) {
	if name != armed || remaining.Add(-1) != 0 {
		return
	}
	if action == "panic" {
		panic("failpoint " + name)
	}
	if action == "kill" {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	}
	select {}
}
