package tool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

type artifactArgs struct {
	ID     string `json:"id" jsonschema:"From the note at the end of a result that was cut."`
	Offset int    `json:"offset,omitzero" jsonschema:"The byte to start at."`
}

func (artifactArgs) title() string { return "Read more of an earlier output" }

func (*Set) prepareArtifact(_ context.Context, c *Caller, args artifactArgs) (*Action, error) {
	return internally(func(ctx context.Context, _ Exec) (string, error) {
		page, err := c.Host.ReadArtifact(ctx, args.ID, args.Offset, MaxText/2)
		if page.NextOffset == 0 {
			return page.Text + "\n[The end.]", err
		}
		return fmt.Sprintf("%s\n[Continue at offset %d of %d.]", page.Text, page.NextOffset, page.Size), err
	}), nil
}

const (
	maxHistoryHits = 20
	historyContext = 300 // Bytes on each side of a match.
)

type historyArgs struct {
	Query string `json:"query" jsonschema:"Text to find, in any letter case."`
}

func (a historyArgs) title() string { return "Search the conversation for " + a.Query }

func (*Set) prepareHistory(_ context.Context, c *Caller, args historyArgs) (*Action, error) {
	query, err := regexp.Compile("(?i)" + regexp.QuoteMeta(args.Query))
	if err != nil || args.Query == "" {
		return nil, errors.New("the query must be a few words of text")
	}
	return internally(func(ctx context.Context, _ Exec) (string, error) {
		var hits []string
		err := c.Host.History(ctx, func(label, text string) bool {
			if at := query.FindStringIndex(text); at != nil {
				hits = append(hits, label+": "+suffix(text[:at[0]], historyContext)+prefix(text[at[0]:], at[1]-at[0]+historyContext))
			}
			return len(hits) < maxHistoryHits
		})
		if len(hits) == 0 {
			return "Nothing earlier in this conversation contains that.", err
		}
		return strings.Join(hits, "\n\n"), err
	}), nil
}
