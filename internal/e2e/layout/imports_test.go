// Package layout checks the rules that the source tree keeps.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/agent-lsp/agent-lsp/"

// order lists the packages of the binary. Each imports only those after it, and a sub-package ranks with its parent.
var order = []string{
	"cmd", "internal/cli", "internal/acp", "internal/client", "internal/daemon", "handlers", "internal/agent",
	"internal/tool", "internal/guide", "internal/policy", "internal/model", "internal/thread", "checkpoint",
	"internal/workspace", "kv", "rpc", "internal/config", "internal/redact", "internal/failpoint",
}

// outside are no part of the binary, except that the demo uses the scripted model.
var outside = []string{"internal/e2e", "internal/harness", "internal/generate", "internal/bench"}

func rank(among []string, pkg string) int {
	return slices.IndexFunc(among, func(parent string) bool { return strings.HasPrefix(pkg+"/", parent+"/") })
}

func TestImportsRunDownwards(t *testing.T) {
	const root = "../../.."
	checked := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name()[0] == '.' || name == "editors" || rank(outside, name) >= 0) {
			return fs.SkipDir
		} else if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			checked++
			if imported := strings.Trim(spec.Path.Value, `"`); !allowed(path.Dir(name), imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func allowed(pkg, imported string) bool {
	ours, isOurs := strings.CutPrefix(imported, module)
	switch {
	case strings.HasPrefix(imported, "github.com/cockroachdb/pebble"):
		return pkg == "kv"
	case !isOurs:
		return true
	case ours == "internal/harness/fakemodel":
		return rank(order, pkg) == rank(order, "internal/cli")
	}
	return rank(order, pkg) >= 0 && rank(order, ours) >= rank(order, pkg)
}
