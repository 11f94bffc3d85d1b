//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// A figure is a quantity of which less is better.
type figure struct {
	title string
	// target is how many times better than the best peer agent-lsp must be, if it must.
	target float64
}

// A table holds figures and their series in the order of their first samples.
type table struct {
	figures []figure
	series  map[figure][]*series
}

type series struct {
	*entrant
	samples []float64
}

func (s *series) median() float64 {
	sorted := slices.Sorted(slices.Values(s.samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (t *table) add(f figure, who *entrant, value float64) {
	if t.series == nil {
		t.series = map[figure][]*series{}
	}
	if t.series[f] == nil {
		t.figures = append(t.figures, f)
	}
	if !slices.ContainsFunc(t.series[f], func(s *series) bool { return s.entrant == who }) {
		t.series[f] = append(t.series[f], &series{entrant: who})
	}
	for _, s := range t.series[f] {
		if s.entrant == who {
			s.samples = append(s.samples, value)
		}
	}
}

func (t *table) print(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, f := range t.figures {
		fmt.Fprintln(w, f.title)
		for _, s := range t.series[f] {
			fmt.Fprintf(w, "  %s\t%.2f\t%.2f to %.2f\t%s\n", s.name, s.median(), slices.Min(s.samples), slices.Max(s.samples), t.compare(f, s))
		}
	}
	check(w.Flush())
}

// compare sets agent-lsp against the best peer, and a large input against the usual one.
func (t *table) compare(f figure, s *series) string {
	var best *series
	for _, other := range t.series[f] {
		if other.scale == 1 && s.scale > 1 && other.median() > 0 {
			return fmt.Sprintf("grows %.1fx", s.median()/other.median())
		} else if other.peer && (best == nil || other.median() < best.median()) {
			best = other
		}
	}
	if s.peer || best == nil {
		return ""
	}
	ratio := best.median() / s.median()
	verdict := fmt.Sprintf("%.2fx against %s", ratio, best.name)
	if ratio < f.target {
		verdict += fmt.Sprintf(", MISSES %gx", f.target)
	}
	return verdict
}
