package model

import (
	"cmp"
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// catalog is sorted by id. A look-up parses only the row that it needs.
//
//go:embed catalog.tsv
var catalog string

// entry is what is known of a model.
type entry struct {
	window, maxOutput int
	efforts           []string
	images            bool
	adaptive          bool // Claude decides how long to think, and takes no budget.
	catalogued        bool // Otherwise the limits are guesses, and efforts are passed on as they are.
	boundOutput       bool // The user set maxOutput.
	prices            prices
	longFrom          int // A prompt longer than this, if it is not zero, costs longPrices.
	longPrices        prices
}

// prices are US dollars per million tokens.
type prices struct{ input, output, cacheRead, cacheWrite float64 }

// rows yields each id and the rest of its row.
func rows() iter.Seq2[string, string] {
	return func(yield func(id, row string) bool) {
		for line := range strings.Lines(catalog) {
			if id, row, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "\t"); ok && !yield(id, row) {
				return
			}
		}
	}
}

func parseRow(row string) entry {
	f := strings.Split(row, "\t")
	e := entry{catalogued: true, images: strings.Contains(f[2], "images"), adaptive: strings.Contains(f[2], "adaptive"),
		efforts: strings.Fields(f[3]), prices: parsePrices(f[4]), longPrices: parsePrices(f[6])}
	e.window, _ = strconv.Atoi(f[0])
	e.maxOutput, _ = strconv.Atoi(f[1])
	e.longFrom, _ = strconv.Atoi(f[5])
	return e
}

func parsePrices(text string) prices {
	var p [4]float64
	for i, field := range strings.Fields(text) {
		p[i], _ = strconv.ParseFloat(field, 64)
	}
	return prices{p[0], p[1], p[2], p[3]}
}

// lookUp finds a model. One that is newer than the catalogue takes after the
// last before it in its family, but has no prices.
func lookUp(id string) (entry, bool) {
	family := id
	if digit := strings.IndexAny(id, "0123456789"); digit >= 0 {
		family = id[:digit]
	}
	var relative string
	for other, row := range rows() {
		if other == id {
			return parseRow(row), true
		}
		if other < id && strings.HasPrefix(other, family) {
			relative = row
		}
	}
	if relative == "" {
		return entry{}, false
	}
	e := parseRow(relative)
	e.prices, e.longFrom = prices{}, 0
	return e, true
}

// maker returns the id under which the catalogue has a model that OpenRouter resells.
func maker(id string) string {
	switch name, resold := strings.CutPrefix(id, "openrouter/"); {
	case !resold:
		return id
	case strings.HasPrefix(name, "anthropic/"):
		return strings.ReplaceAll(name, ".", "-")
	default:
		return strings.Replace(name, "google/", "gemini/", 1)
	}
}

// describe lays the user's settings over the catalogue, and that over the provider's defaults.
func describe(cfg *config.Config, p *provider, id string) entry {
	e, ok := lookUp(maker(id))
	if !ok {
		e = entry{window: p.window, maxOutput: 32_000, images: true}
	}
	set := cfg.Models[id]
	e.window, e.maxOutput, e.boundOutput = cmp.Or(set.Window, e.window), cmp.Or(set.MaxOutput, e.maxOutput), set.MaxOutput > 0
	if set.InputPrice > 0 || set.OutputPrice > 0 {
		e.prices, e.longFrom = prices{input: cmp.Or(set.InputPrice, e.prices.input), output: cmp.Or(set.OutputPrice, e.prices.output)}, 0
	}
	return e
}

func (e entry) model(id string) rpc.Model {
	if e.maxOutput > e.window/2 {
		e.maxOutput = e.window / 4
	}
	_, name, _ := strings.Cut(id, "/")
	return rpc.Model{ID: id, Name: name, Window: e.window, MaxOutput: e.maxOutput, Efforts: e.efforts, Images: e.images,
		InputPrice: e.prices.input, OutputPrice: e.prices.output, CacheReadPrice: e.prices.cacheRead, CacheWritePrice: e.prices.cacheWrite}
}

// cost prices cached tokens as plain input where they have no price of their own.
func (e entry) cost(u rpc.Usage) float64 {
	p := e.prices
	if e.longFrom > 0 && u.InputTokens+u.CacheReadTokens+u.CacheWriteTokens > e.longFrom {
		p = e.longPrices
	}
	return (float64(u.InputTokens)*p.input + float64(u.OutputTokens)*p.output +
		float64(u.CacheReadTokens)*cmp.Or(p.cacheRead, p.input) + float64(u.CacheWriteTokens)*cmp.Or(p.cacheWrite, p.input)) / 1e6
}

// effort returns the most that the model takes and that is no more than asked, else its least.
func (e entry) effort(asked string) string {
	if asked == "" || !e.catalogued {
		return asked
	}
	chosen := ""
	for _, level := range e.efforts {
		if chosen == "" || slices.Index(config.Efforts, level) <= slices.Index(config.Efforts, asked) {
			chosen = level
		}
	}
	return chosen
}
