package acp

import (
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

func TestAHunkGivesBackBothTextsOfASmallFile(t *testing.T) {
	texts := []string{"", "a", "a\n", "b", "a\nb", "a\n\nb\n", "a\r\nb\r\n", "@@ -1 +1 @@\n", "\\ x\n--- a\n+b"}
	for _, before := range texts {
		for _, after := range texts {
			got, _ := hunks("f", workspace.Diff("f", []byte(before), []byte(after)), false)
			if before == after && len(got) == 0 {
				continue
			}
			if len(got) != 1 || *got[0].OldText != before || *got[0].NewText != after {
				t.Errorf("%q to %q gave %+v", before, after, got)
			}
		}
	}
}
