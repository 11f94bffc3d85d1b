package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary returns the path of the agent-lsp under test.
func Binary(t testing.TB) string {
	t.Helper()
	return binary(t, Race())
}

func binary(t testing.TB, race bool) string {
	t.Helper()
	if path := os.Getenv("AGENT_LSP_TEST_BINARY"); path != "" {
		return path
	}
	path, err := builds[race]()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// ModuleRoot returns the folder that holds go.mod.
func ModuleRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Race reports whether the test, and so the binary, runs under the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// By whether they have the race detector.
var builds = map[bool]func() (string, error){
	false: sync.OnceValues(func() (string, error) { return build(false) }),
	true:  sync.OnceValues(func() (string, error) { return build(true) }),
}

// build leaves the binary in bin/, where all test packages share it: go build
// does not link again what is up to date.
func build(race bool) (string, error) {
	dir, args := filepath.Join(ModuleRoot(), "bin", "test"), []string{"build", "-tags", "failpoints", "-ldflags=-s -w"}
	if race {
		dir, args = dir+"-race", append(args, "-race")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "build.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	touchSources()
	cmd := exec.Command("go", append(args, "-o", dir, "./cmd/agent-lsp")...)
	cmd.Dir = ModuleRoot()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build agent-lsp: %w\n%s", err, out)
	}
	return filepath.Join(dir, "agent-lsp"), nil
}

// touchSources lists the binary's source folders, so that go test, which notes
// what a test reads, does not serve a cached result after they have changed.
func touchSources() {
	for _, dir := range []string{"go.mod", "checkpoint", "cmd", "handlers", "internal", "kv", "rpc"} {
		_ = filepath.WalkDir(filepath.Join(ModuleRoot(), dir), func(string, fs.DirEntry, error) error { return nil })
	}
}
