//go:build linux

// Bench times a built agent-lsp from outside, against a scripted model with no
// latency, beside whichever peers are installed. See docs/performance.md.
//
// A suite takes one sample at one site: an entrant with a home folder, a project
// and a model of its own. The sites of a suite take turns, so that a change in
// the machine's load meets them all. Every sample checks its own outcome, and a
// failed check panics, which drops that entrant from the suite and fails the run.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A suite measures some figures.
type suite struct {
	name     string
	samples  int
	entrants func(*bench) []entrant
	prepare  func(*site) (sample func())
}

var suites = []suite{
	{"start", 9, (*bench).agents, startSuite},
	{"memory", 1, (*bench).agents, memorySuite},
	{"text", 21, (*bench).agents, textSuite},
	{"edits", 7, (*bench).agents, editsSuite},
	{"commands", 7, (*bench).agents, commandsSuite},
	{"stream", 5, (*bench).agents, streamSuite},
	{"resume", 5, (*bench).agents, resumeSuite},
	{"tree", 5, (*bench).checkpointers, treeSuite},
	{"search", 5, (*bench).sizes, searchSuite},
	{"history", 5, (*bench).sizes, historySuite},
	{"file", 3, (*bench).sizes, fileSuite},
	{"changes", 3, (*bench).sizes, changesSuite},
	{"crowd", 3, (*bench).sizes, crowdSuite},
	{"soak", 1, (*bench).sizes, soakSuite},
}

// settling lets the last sample's work in the background end before the next begins.
const settling = 50 * time.Millisecond

type bench struct {
	binary string
	peers  string // Where they are installed, if anywhere.
	cache  string // Keeps what is slow to make between runs.
	only   *regexp.Regexp
	failed bool
}

func main() {
	cache, _ := os.UserCacheDir()
	b := new(bench)
	flag.StringVar(&b.binary, "binary", "bin/bench/agent-lsp", "the program to measure")
	flag.StringVar(&b.peers, "peers", os.Getenv("AGENT_LSP_PEERS"), "the npm prefix that holds the peers")
	flag.StringVar(&b.cache, "cache", filepath.Join(cache, "agent-lsp-bench"), "the scratch folder, which needs 3 GB")
	only := flag.String("only", "", "a regular expression that chooses entrants by name")
	samples := flag.Int("samples", 0, "how many to take, in place of each suite's own number")
	flag.Parse()
	if err := try(func() { b.only = must(regexp.Compile(*only)); b.run(choose(flag.Args()), *samples) }); err != nil {
		b.fail("bench", err)
	}
	if b.failed {
		os.Exit(1)
	}
}

func choose(names []string) []suite {
	var known []string
	for _, s := range suites {
		known = append(known, s.name)
	}
	for _, name := range names {
		expect(slices.Contains(known, name), "there is no suite %q; choose among: %s", name, strings.Join(known, " "))
	}
	return slices.DeleteFunc(slices.Clone(suites), func(s suite) bool { return len(names) > 0 && !slices.Contains(names, s.name) })
}

func (b *bench) run(chosen []suite, samples int) {
	if b.peers != "" {
		isolate()
		b.peers = must(filepath.Abs(b.peers))
	}
	b.binary, b.cache = must(filepath.Abs(b.binary)), must(filepath.Abs(b.cache))
	check(os.MkdirAll(b.cache, 0o700))
	for _, s := range chosen {
		if samples > 0 {
			s.samples = samples
		}
		b.runSuite(s)
	}
}

func (b *bench) runSuite(s suite) {
	began, results := time.Now(), new(table)
	var sites []*site
	samplers := map[*site]func(){}
	attempt := func(at *site, work func()) {
		if err := try(work); err != nil {
			delete(samplers, at)
			b.fail(s.name+": "+at.name, err)
		}
	}
	for _, e := range s.entrants(b) {
		if b.only.MatchString(e.name) {
			at := &site{bench: b, entrant: e, results: results}
			sites = append(sites, at)
			attempt(at, func() { at.open(); samplers[at] = s.prepare(at) })
		}
	}
	for range s.samples {
		for _, at := range sites {
			if sample := samplers[at]; sample != nil {
				time.Sleep(settling)
				attempt(at, sample)
			}
		}
	}
	for _, at := range sites {
		attempt(at, at.close)
	}
	fmt.Printf("== %s (%.0f s, load %.4s)\n", s.name, time.Since(began).Seconds(), read("/proc/loadavg"))
	results.print(os.Stdout)
}

func (b *bench) fail(who string, err error) {
	b.failed = true
	fmt.Fprintf(os.Stderr, "%s: %v\n", who, err)
}

func try(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	work()
	return nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}
