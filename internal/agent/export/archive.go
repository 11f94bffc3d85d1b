package export

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// An archive is a zip file. Its manifest names the threads by their hash, and
// they name their images and artifacts likewise; each of those is the file
// blobs/<hash>. So everything is verified on the way in.
const (
	archiveFormat = 1
	manifestName  = "agent-lsp.json"
	// MaxArchive bounds an archive's unpacked size, since it is imported in one commit.
	MaxArchive = 256 << 20
)

type manifest struct {
	Format  int     `json:"format"`
	Threads kv.Hash `json:"threads"`
}

// blobRefs returns the fields of an entry that name a blob.
func blobRefs(r *thread.Record) (refs []*string) {
	parts := r.Attachments
	if r.Result != nil {
		parts = r.Result.Images
		if r.Result.ArtifactID != "" {
			refs = append(refs, &r.Result.ArtifactID)
		}
	}
	for i := range parts {
		if parts[i].Hash != "" {
			refs = append(refs, &parts[i].Hash)
		}
	}
	return refs
}

// Pack scrubs a tree and returns it as an archive. blob reads the store.
func Pack(tree []*thread.Snapshot, s *Scrubber, blob func(hash string) ([]byte, error)) ([]byte, error) {
	blobs := map[string][]byte{}
	for _, t := range tree {
		s.Text(&t.Title)
		for i := range t.Todos {
			s.Text(&t.Todos[i].Text)
		}
		for _, r := range t.Records {
			s.Entry(r)
			if err := s.gather(r, blob, blobs); err != nil {
				return nil, err
			}
		}
	}
	threads, err := kv.Encode(tree)
	if err != nil {
		return nil, err
	}
	blobs["blobs/"+kv.Sum(threads).String()] = threads
	if blobs[manifestName], err = kv.Encode(manifest{archiveFormat, kv.Sum(threads)}); err != nil {
		return nil, err
	}
	return zipped(blobs)
}

// gather collects an entry's blobs. Redacting an artifact changes its id.
func (s *Scrubber) gather(r *thread.Record, blob func(string) ([]byte, error), into map[string][]byte) error {
	for _, ref := range blobRefs(r) {
		content, err := blob(*ref)
		if err != nil {
			return err
		}
		if r.Result != nil && ref == &r.Result.ArtifactID {
			text := string(content)
			s.Text(&text)
			content = []byte(text)
		}
		sum := kv.Sum(content).String()
		r.Text, *ref, into["blobs/"+sum] = strings.ReplaceAll(r.Text, *ref, sum), sum, content
	}
	return nil
}

func zipped(files map[string][]byte) ([]byte, error) {
	var out bytes.Buffer
	z, size := zip.NewWriter(&out), 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		size += len(files[name])
		if size > MaxArchive {
			return nil, rpc.Errorf(rpc.CodeTooLarge, "the thread is larger than an archive's %d MiB; export it as Markdown, or export a fork of an earlier turn", MaxArchive>>20)
		}
		w, err := z.Create(name)
		if err == nil {
			_, err = w.Write(files[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := z.Close()
	return out.Bytes(), err
}

// Unpack reads and verifies an archive. Each entry comes with its blobs.
func Unpack(from io.ReaderAt, size int64) ([]*thread.Snapshot, error) {
	tree, err := unpack(from, size)
	if err != nil && rpc.CodeOf(err) != rpc.CodeTooLarge && rpc.CodeOf(err) != rpc.CodeSchemaMismatch {
		return nil, rpc.Errorf(rpc.CodeCorrupt, "this is not a whole agent-lsp archive (%v); export the thread again in the archive format", err)
	}
	return tree, err
}

func unpack(from io.ReaderAt, size int64) (tree []*thread.Snapshot, err error) {
	files, err := unzipped(from, size)
	if err != nil {
		return nil, err
	}
	var m manifest
	if json.Unmarshal(files[manifestName], &m) != nil && m.Format <= archiveFormat {
		return nil, errors.New("it has no manifest")
	} else if m.Format != archiveFormat {
		return nil, rpc.Errorf(rpc.CodeSchemaMismatch, "the archive has format %d and this build reads format %d; upgrade agent-lsp", m.Format, archiveFormat)
	}
	for name, content := range files {
		if name != manifestName && name != "blobs/"+kv.Sum(content).String() {
			return nil, fmt.Errorf("%.80q does not match its hash", name)
		}
	}
	if err := json.Unmarshal(files["blobs/"+m.Threads.String()], &tree); err != nil {
		return nil, err
	}
	return tree, attachBlobs(tree, files)
}

func attachBlobs(tree []*thread.Snapshot, files map[string][]byte) error {
	for _, t := range tree {
		if t == nil || slices.Contains(t.Records, nil) {
			return errors.New("a thread or an entry is null")
		}
		attached := map[string]bool{}
		for _, r := range t.Records {
			r.State, r.Seen = nil, nil
			for _, ref := range blobRefs(r) {
				content, found := files["blobs/"+*ref]
				if !found {
					return fmt.Errorf("content %.80q is missing", *ref)
				} else if !attached[*ref] {
					attached[*ref], r.Blobs = true, append(r.Blobs, content)
				}
			}
		}
	}
	return nil
}

func unzipped(from io.ReaderAt, size int64) (map[string][]byte, error) {
	tooLarge := rpc.Errorf(rpc.CodeTooLarge, "the archive holds more than %d MiB, which agent-lsp never writes; export the thread again", MaxArchive>>20)
	if size > 2*MaxArchive {
		return nil, tooLarge
	}
	z, err := zip.NewReader(from, size)
	if err != nil {
		return nil, err
	}
	room := uint64(MaxArchive)
	for _, f := range z.File {
		if f.UncompressedSize64 > room {
			return nil, tooLarge
		}
		room -= f.UncompressedSize64
	}
	files := map[string][]byte{}
	for _, f := range z.File {
		// The reader fails rather than go past the size that the file declares.
		r, err := f.Open()
		if err != nil {
			return nil, err
		}
		if files[f.Name], err = io.ReadAll(r); err != nil {
			return nil, err
		}
	}
	return files, nil
}
