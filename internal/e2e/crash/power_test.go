package crash

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/google/go-cmp/cmp"

	"github.com/agent-lsp/agent-lsp/handlers"
	"github.com/agent-lsp/agent-lsp/internal/agent"
	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The power is cut at every sync of the story. This is the one test with the
// server in its own process, since the store's disk has to be Pebble's simulated one.
func TestPowerLossAtAnyCommitBreaksNoPromise(t *testing.T) {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var moments []moment
	if !t.Run("story", func(t *testing.T) { moments = record(t, root) }) {
		return
	}
	for i, m := range moments {
		// The race detector makes Pebble check itself, at six times the cost. CI also runs this test without it.
		if h.Race() && i%10 != 0 {
			continue
		}
		t.Run(fmt.Sprint("before sync ", i), m.check)
		torn := m
		torn.store = m.torn
		t.Run(fmt.Sprint("during sync ", i), torn.check)
		// Where the workspace stays the same, the next moment covers this case.
		if i+1 < len(moments) && (!maps.Equal(m.files, moments[i+1].files) || m.ledger != moments[i+1].ledger) {
			m.store = moments[i+1].store.CrashClone(vfs.CrashCloneCfg{})
			t.Run(fmt.Sprint("after sync ", i), m.check)
		}
	}
	t.Logf("%d syncs, %d promises", len(moments), len(moments[len(moments)-1].promises))
}

func record(t *testing.T, root string) []moment {
	archive := archiveFromElsewhere(t)
	r := &recorder{p: projectAt(t, root, startFiles), disk: vfs.NewCrashableMem(), seen: map[string]string{}}
	_, connect := serve(r.p, errorfs.Wrap(cloneSafe{r.disk, r}, errorfs.InjectorFunc(r.beforeSync)))
	r.editor.Store(connect(r.listen))
	r.reader.Store(connect(nil))
	r.story(archive)
	r.cut()
	r.locked(func() { r.ended = true })
	return r.moments
}

// projectAt lets every recovery have the story's root, since an approval covers absolute paths.
func projectAt(t *testing.T, root string, files h.Files) *h.Project {
	p := h.New(t)
	if err := errors.Join(os.RemoveAll(root), os.Mkdir(root, 0o755)); err != nil {
		t.Fatal(err)
	}
	p.Root = root
	for path, text := range files {
		p.Write(path, text)
	}
	return p
}

// serve runs an owner on disk until the test ends, and returns its store and the way to connect to it.
func serve(p *h.Project, disk vfs.FS) (db *kv.DB, connect func(handle func(*rpc.Mux)) *h.Editor) {
	must := func(err error) {
		if err != nil {
			p.T.Fatal(err)
		}
	}
	db, err := kv.Open("/data/workspaces/one/store", kv.Options{FS: disk})
	must(err)
	ws, err := workspace.Open(p.Root)
	must(err)
	server, err := handlers.Open(agent.Options{DB: db, Workspace: ws, Env: p.Env, DataDir: p.Dir("private"), Notify: func(string, any) {}})
	must(err)
	p.T.Cleanup(func() {
		over, cancel := context.WithCancel(context.Background())
		cancel()
		server.Close(over)
		must(db.Close())
	})
	return db, func(handle func(*rpc.Mux)) *h.Editor {
		near, far := net.Pipe()
		go func() { _ = server.Serve(far, p.Env) }()
		return p.Editor(h.EditorConfig{Transport: near, Handle: handle})
	}
}

// moment is the world just before a sync.
type moment struct {
	store, torn *vfs.MemFS // With none, and with a random half, of the blocks that are not synced.
	root        string
	files       h.Files
	ledger      string
	promises    []promise
	overwritten map[string]string // Contents that the workspace once had, with their paths.
	start       string            // The checkpoint of startFiles, once there is one.
}

type recorder struct {
	witness
	p              *h.Project
	disk           *vfs.MemFS
	editor, reader atomic.Pointer[h.Editor]

	cutting sync.Mutex
	moments []moment
	seen    map[string]string
	start   string
	ended   bool
}

// cloneSafe keeps clones from the methods of MemFS that take the clone lock twice, and so would deadlock with one.
type cloneSafe struct {
	vfs.FS
	r *recorder
}

func (fs cloneSafe) ReuseForWrite(oldName, name string, category vfs.DiskWriteCategory) (f vfs.File, err error) {
	fs.r.locked(func() { f, err = fs.FS.ReuseForWrite(oldName, name, category) })
	return errorfs.WrapFile(f, errorfs.InjectorFunc(fs.r.beforeSync)), err // errorfs leaves a recycled log unwrapped.
}

func (fs cloneSafe) Link(oldName, name string) (err error) {
	fs.r.locked(func() { err = fs.FS.Link(oldName, name) })
	return err
}

func (r *recorder) beforeSync(op errorfs.Op) error {
	if op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData {
		r.cut()
	}
	return nil
}

// cut first lets clients learn all that the server will tell while the sync is held up.
func (r *recorder) cut() {
	r.cutting.Lock()
	defer r.cutting.Unlock()
	if r.ended {
		return
	}
	if reader := r.reader.Load(); reader != nil {
		r.peek(reader)
		r.editor.Load().Sync()
	}
	m := moment{root: r.p.Root, promises: r.sofar(), start: r.start}
	// A turn may be at work beside this sync, so the copies count only if the files stood still meanwhile.
	for {
		files, ledger := snapshot(r.p.Root), snapshot(r.p.Home)["ledger"]
		if m.store != nil && maps.Equal(files, m.files) && ledger == m.ledger {
			break
		}
		m.files, m.ledger, m.store = files, ledger, r.disk.CrashClone(vfs.CrashCloneCfg{})
		m.torn = r.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rand.New(rand.NewPCG(uint64(len(r.moments)), 0))})
	}
	r.see(m.files)
	m.overwritten = maps.Clone(r.seen)
	maps.DeleteFunc(m.overwritten, func(text, path string) bool { return m.files[path] == text })
	r.moments = append(r.moments, m)
}

func (r *recorder) see(files h.Files) {
	for path, text := range files {
		if text != "" && !isTemporary(path) { // A command's redirection empties a file for a moment.
			r.seen[text] = path
		}
	}
}

func (r *recorder) locked(f func()) {
	r.cutting.Lock()
	defer r.cutting.Unlock()
	f()
}

// peek reads lists, which Pebble would fill from a batch whose sync has not ended.
// A correct server holds such an answer back, so peek cannot wait for all of them.
func (r *recorder) peek(e *h.Editor) {
	var reads sync.WaitGroup
	reads.Go(func() {
		page, _ := h.Try(e, rpc.ThreadList, rpc.ThreadListParams{RootOnly: new(false)})
		for _, thread := range page.Threads {
			r.thread(thread.ID)
		}
	})
	reads.Go(func() {
		page, _ := h.Try(e, rpc.ApprovalList, rpc.ApprovalListParams{})
		for _, a := range page.Approvals {
			r.approval(a)
		}
	})
	reads.Go(func() {
		page, _ := h.Try(e, rpc.CheckpointList, rpc.CheckpointListParams{})
		for _, c := range page.Checkpoints {
			r.checkpoint(c.ID)
		}
	})
	reads.Go(func() {
		page, _ := h.Try(e, rpc.RewindList, rpc.RewindListParams{})
		for _, rewind := range page.Rewinds {
			r.rewound(rewind.ID)
		}
	})
	answered := make(chan struct{})
	go func() { reads.Wait(); close(answered) }()
	select {
	case <-answered:
	case <-time.After(20 * time.Millisecond):
	}
}

func (m moment) check(t *testing.T) {
	p := projectAt(t, m.root, m.files)
	p.Write(ledger(p), m.ledger)
	db, connect := serve(p, m.store)
	for text, path := range m.overwritten {
		if _, err := db.Blob(kv.Sum([]byte(text))); err != nil {
			t.Errorf("%s was overwritten before its old content %.40q was durable: %v", path, text, err)
		}
	}
	s := survive(p, connect(nil), m.promises)
	if m.start != "" {
		s.rewindTo(m.start)
		if diff := cmp.Diff(startFiles, p.Files()); diff != "" {
			t.Errorf("after a rewind to the start (-want +got):\n%.2000s", diff)
		}
	}
}
