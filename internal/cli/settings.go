package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the known models",
		Long:  "Lists the known models, with prices in US dollars per million tokens. Any other provider/model works too.",
		Args:  cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, c *client.Conn, _ []string) error {
			list, err := rpc.ModelList.Call(ctx, c, rpc.Empty{})
			if err != nil {
				return err
			}
			if asJSON {
				return a.out.json(list)
			}
			rows := [][]string{{"MODEL", "WINDOW", "IN", "OUT", "STATE"}}
			for _, m := range list.Models {
				rows = append(rows, []string{m.ID, strconv.Itoa(m.Window), price(m.InputPrice), price(m.OutputPrice), modelState(m, list.Default)})
			}
			a.out.table(rows)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}

func price(dollars float64) string {
	if dollars == 0 {
		return "-"
	}
	return fmt.Sprintf("$%.2f", dollars)
}

func modelState(m rpc.Model, chosen string) string {
	switch {
	case !m.Available:
		return "needs a key"
	case m.ID == chosen:
		return "default"
	}
	return "ready"
}

func (a *app) rulesCommand() *cobra.Command {
	var name string
	list := a.connected(func(ctx context.Context, c *client.Conn, _ []string) error { return a.rules(ctx, c, name) })
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "List and revoke the rules that allow or deny calls unasked",
		Example: `  agent-lsp rules
  agent-lsp rules revoke ID`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.PersistentFlags().StringVarP(&name, "thread", "t", "", "also list the rules of the thread with this `id`")
	cmd.AddCommand(&cobra.Command{Use: "list", Short: "List the rules", Args: cobra.NoArgs, RunE: list}, &cobra.Command{
		Use:   "revoke ID...",
		Short: "Remove remembered rules",
		Args:  cobra.MinimumNArgs(1),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, ids []string) error {
			for _, id := range ids {
				if _, err := rpc.RuleRevoke.Call(ctx, c, rpc.RuleRevokeParams{RuleID: id}); err != nil {
					return err
				}
				a.out.line(plain, "Revoked %s.", oneLine(id))
			}
			return nil
		}),
	})
	return cmd
}

func (a *app) rules(ctx context.Context, c *client.Conn, name string) (err error) {
	var thread rpc.Thread
	if name != "" {
		if thread, err = findThread(ctx, c, name); err != nil {
			return err
		}
	}
	list, err := rpc.RuleList.Call(ctx, c, rpc.RuleListParams{ThreadID: thread.ID})
	if err != nil {
		return err
	}
	rows := [][]string{{"ID", "SCOPE", "EFFECT", "CALLS"}}
	for _, r := range list.Rules {
		rows = append(rows, []string{r.ID, string(r.Scope), map[bool]string{true: "deny", false: "allow"}[r.Deny], client.Covers(r)})
	}
	a.list(rows, `No rules. Answering "always" to an approval makes one.`)
	if slices.ContainsFunc(list.Rules, func(r rpc.Rule) bool { return r.Scope == rpc.ScopeConfig }) {
		a.note.line(dim, "To remove a rule of the config scope, edit its file (agent-lsp doctor names them).")
	}
	return nil
}

func (a *app) trustCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let the project's configuration start programs and widen permissions",
		Long: `Shows the project's settings that start a program, name an endpoint or widen
permissions, and asks whether to trust them. Until then they are ignored. A
change to them needs trust again.`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, c *client.Conn, _ []string) error { return a.trust(ctx, c, yes) }),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, yesUsage)
	return cmd
}

func (a *app) trust(ctx context.Context, c *client.Conn, yes bool) error {
	status, err := rpc.WorkspaceStatus.Call(ctx, c, rpc.Empty{})
	switch {
	case err != nil:
		return err
	case status.ConfigProblem != "":
		return rpc.Errorf(rpc.CodeConfig, "%s", status.ConfigProblem)
	case status.Untrusted == nil:
		a.out.line(plain, "No project settings wait for trust.")
		return nil
	}
	a.out.line(bold, "Settings in %s that wait for trust:", oneLine(strings.Join(status.Untrusted.Files, " and ")))
	for _, setting := range status.Untrusted.Settings {
		a.out.line(plain, "  %s", oneLine(setting))
	}
	if err := a.confirm(ctx, yes, "Trust them?"); err != nil {
		return err
	}
	if _, err = rpc.WorkspaceTrust.Call(ctx, c, rpc.TrustParams{Hash: status.Untrusted.Hash}); err == nil {
		a.out.line(plain, "Trusted.")
	}
	return err
}
