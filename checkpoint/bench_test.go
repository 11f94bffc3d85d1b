//go:build unix

package checkpoint

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// goTree copies Go's src and test folders, about 15,000 files, and adds small
// files in folders of 50.
func goTree(b *testing.B, extra int) string {
	root, goroot := b.TempDir(), strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	for _, dir := range []string{"src", "test"} {
		check(os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join(goroot, dir))))
	}
	for i := range extra {
		dir := filepath.Join(root, "more", fmt.Sprint(i/2500), fmt.Sprint(i/50))
		if i%50 == 0 {
			check(os.MkdirAll(dir, 0o755))
		}
		check(os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".txt")), []byte(strings.Repeat(fmt.Sprintln("line of file", i), 20)), 0o644))
	}
	syscall.Sync()
	return root
}

type bench struct {
	*Log
	store string
}

func openBench(b *testing.B, root, watch string) *bench {
	store := b.TempDir()
	db := must(kv.Open(store, kv.Options{}))
	return &bench{Log: must(Open(db, must(workspace.Open(root)), Options{Env: config.Env{"AGENT_LSP_WATCH=" + watch}})), store: store}
}

func (x *bench) close() {
	x.Close()
	check(x.db.Close())
}

// run takes an Op through the commits that the agent makes.
func (x *bench) run(op *Op, effect func()) {
	defer op.Release()
	check(x.db.Update(func(b *kv.Batch) error { op.Intend(b); return nil }))
	effect()
	check(x.db.Update(func(b *kv.Batch) error { op.Record(b); return nil }))
}

// command changes some files.
func (x *bench) command(b *testing.B, turn rpc.TurnID, files int) {
	op := must(x.Command(b.Context(), Author{Turn: turn}, Confined))
	x.run(op, func() {
		for i := range files {
			f := must(os.OpenFile(x.abs(fmt.Sprint("src/fmt/bench", i)), os.O_CREATE|os.O_WRONLY, 0o644))
			must(f.WriteString(fmt.Sprintln(x.clock.next()) + strings.Repeat("a line that stays\n", 400)))
			check(f.Close())
		}
		check(op.End(b.Context()))
	})
	if len(op.changes) != files {
		b.Fatalf("%d changes for %d files", len(op.changes), files)
	}
}

func usage(who int) (cpu time.Duration, peakMB float64) {
	var u syscall.Rusage
	check(syscall.Getrusage(who, &u))
	if peakMB = float64(u.Maxrss) / 1024; runtime.GOOS == "darwin" {
		peakMB /= 1024
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), peakMB
}

// loop is b.Loop that also reports the CPU time of this process and its children.
func loop(b *testing.B, body func()) {
	cpu := func() time.Duration {
		self, _ := usage(syscall.RUSAGE_SELF)
		children, _ := usage(syscall.RUSAGE_CHILDREN)
		return self + children
	}
	before := cpu()
	for b.Loop() {
		body()
	}
	b.ReportMetric(float64(cpu()-before)/1e6/float64(b.N), "cpu-ms/op")
}

func diskMB(dir string) (mb float64) {
	check(filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			mb += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / 1e6
		}
		return err
	}))
	return mb
}

// firstCapture reports the process's peak, so run it alone to read that.
func firstCapture(b *testing.B, root string) {
	var store string
	loop(b, func() {
		x := openBench(b, root, "")
		check(x.catchUp(b.Context()))
		check(x.db.Sync())
		b.StopTimer()
		x.close()
		store = x.store
		b.StartTimer()
	})
	_, peak := usage(syscall.RUSAGE_SELF)
	b.ReportMetric(diskMB(store), "disk-MB")
	b.ReportMetric(peak, "peak-MB")
}

func BenchmarkLargeFiles(b *testing.B) {
	root := b.TempDir()
	for i := range 12 {
		f := must(os.Create(filepath.Join(root, fmt.Sprint(i))))
		must(io.CopyN(f, rand.NewChaCha8([32]byte{byte(i)}), 60<<20))
		check(f.Close())
	}
	firstCapture(b, root)
}

func BenchmarkTree15k(b *testing.B)  { benchTree(b, goTree(b, 0)) }
func BenchmarkTree105k(b *testing.B) { benchTree(b, goTree(b, 90_000)) }

func benchTree(b *testing.B, root string) {
	b.Run("first-capture", func(b *testing.B) { firstCapture(b, root) })
	b.Run("git-add", func(b *testing.B) {
		var dir string
		loop(b, func() {
			dir = b.TempDir()
			for _, args := range [][]string{{"init", "-q"}, {"add", "-A"}} {
				cmd := exec.Command("git", args...)
				cmd.Dir, cmd.Env = root, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + dir, "GIT_WORK_TREE=" + root}
				check(cmd.Run())
			}
		})
		b.ReportMetric(diskMB(dir), "disk-MB")
	})
	captured := func(name, watch string, body func(*testing.B, *bench)) {
		b.Run(name, func(b *testing.B) {
			x := openBench(b, root, watch)
			defer x.close()
			x.command(b, "turn", 10)
			check(x.catchUp(b.Context()))
			loop(b, func() { body(b, x) })
		})
	}
	captured("sweep", "off", func(b *testing.B, x *bench) { check(x.catchUp(b.Context())) })
	captured("command", "", func(b *testing.B, x *bench) { x.command(b, "turn", 1) })
	captured("edit", "", func(b *testing.B, x *bench) {
		p := x.ws.At("src/fmt/bench0")
		old := must(x.ws.Read(b.Context(), nil, p))
		op := must(x.Write(b.Context(), Author{Turn: "edits"}, nil, p, old, fmt.Appendln(old.Data[:3000:3000], x.clock.next())))
		x.run(op, func() { must(op.Do(b.Context())) })
	})
	captured("rewind-10", "", func(b *testing.B, x *bench) {
		b.StopTimer()
		sel := Selection{Turns: []rpc.TurnID{rpc.TurnID(fmt.Sprint("turn", x.clock.next()))}}
		x.command(b, sel.Turns[0], 10)
		check(x.Audit(b.Context()))
		b.StartTimer()
		plan := must(x.Plan(b.Context(), nil, sel, nil))
		result := must(x.Apply(b.Context(), nil, rpc.ApplyParams{PlanID: plan.PlanID}, func(_ []string, fill func(*kv.Batch)) error {
			return x.db.Update(func(b *kv.Batch) error { fill(b); return nil })
		}))
		if len(result.Files) != 10 || !result.Files[9].Applied {
			b.Fatalf("%+v", result)
		}
	})
}
