package tool

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"
)

// Files returns up to limit paths for a user who is typing query, best first.
func (s *Set) Files(ctx context.Context, query string, limit int) ([]string, error) {
	entries, err := s.ws.Walk(ctx, s.ws.At("."), nil)
	if err != nil {
		return nil, err
	}
	type candidate struct {
		name string
		rank int
	}
	var found []candidate
	query = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(query), "./"))
	for _, entry := range entries {
		if rank, ok := rankPath(strings.ToLower(entry.Name), query); ok && utf8.ValidString(entry.Name) {
			found = append(found, candidate{entry.Name, rank})
		}
	}
	slices.SortFunc(found, func(a, b candidate) int {
		if order := cmp.Or(a.rank-b.rank, len(a.name)-len(b.name)); order != 0 {
			return order
		}
		return strings.Compare(a.name, b.name)
	})
	paths := make([]string, min(len(found), max(limit, 0)))
	for i := range paths {
		paths[i] = found[i].name
	}
	return paths, nil
}

// rankPath is lower for a better match.
func rankPath(name, query string) (rank int, ok bool) {
	base := name[strings.LastIndexByte(name, '/')+1:]
	switch {
	case strings.HasPrefix(base, query):
		return 0, true
	case strings.Contains(base, query):
		return 1, true
	case strings.Contains(name, query):
		return 2, true
	case hasInOrder(base, query):
		return 3, true
	}
	return 4, hasInOrder(name, query)
}

func hasInOrder(text, letters string) bool {
	for _, r := range letters {
		i := strings.IndexRune(text, r)
		if i < 0 {
			return false
		}
		text = text[i+1:]
	}
	return true
}
