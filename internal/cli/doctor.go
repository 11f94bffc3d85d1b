package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// mcpPatience is how long doctor waits for MCP servers to connect.
const mcpPatience = 15 * time.Second

// A checkup prints findings and remembers whether one was a failure.
type checkup struct {
	*screen
	failed bool
}

func (c *checkup) ok(topic, format string, args ...any) {
	c.finding(green, "ok", topic, fmt.Sprintf(format, args...))
}

func (c *checkup) warn(topic, problem string) { c.finding(yellow, "warn", topic, problem) }

func (c *checkup) fail(topic, problem string) {
	c.failed = true
	c.finding(red, "FAIL", topic, problem)
}

func (c *checkup) finding(st style, mark, topic, text string) {
	c.out.text(st, fmt.Sprintf("%-5s", mark))
	c.out.text(plain, fmt.Sprintf(" %-14s %s\n", topic, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 21))))
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, provider, sandbox, MCP servers and store",
		Long: `Checks the set-up, and names the remedy for each problem. It sends no prompt to
the model. The exit code is 1 if a check fails; warnings do not count.`,
		Args: cobra.NoArgs,
		RunE: a.local(func(ctx context.Context, _ []string) error {
			c := &checkup{screen: a.screen}
			conn, err := a.dial(ctx)
			if err == nil {
				defer conn.Leave()
				err = c.run(ctx, conn)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				c.fail("server", err.Error())
			}
			if c.failed {
				return exitFailure
			}
			return nil
		}),
	}
}

func (c *checkup) run(ctx context.Context, conn *client.Conn) error {
	status, err := rpc.WorkspaceStatus.Call(ctx, conn, rpc.Empty{})
	if err != nil {
		return err
	}
	c.ok("workspace", "%s", oneLine(status.Root))
	c.ok("server", "version %s, process %d\nlog: %s", status.Version, status.PID, oneLine(status.LogPath))
	if status.ConfigProblem != "" {
		c.fail("configuration", status.ConfigProblem)
		c.warn("provider", "not checked, nor the sandbox and MCP, until the configuration is fixed")
	} else {
		c.settings(status)
		if err := c.mcp(ctx, conn); err != nil {
			return err
		}
	}
	return c.store(ctx, conn, status)
}

func (c *checkup) settings(status rpc.Status) {
	c.ok("configuration", "%s", cmp.Or(strings.Join(status.ConfigFiles, "\n"), "no files; the defaults apply"))
	if u := status.Untrusted; u != nil {
		c.warn("trust", fmt.Sprintf("ignoring %s of the project: review them with agent-lsp trust", client.Count(len(u.Settings), "setting")))
	}
	if status.ModelProblem != "" {
		c.fail("provider", status.ModelProblem)
	} else {
		c.ok("provider", "%s, in %s mode", status.Model, status.Mode)
	}
	if status.SandboxProblem != "" {
		c.warn("sandbox", status.SandboxProblem+"\nuntil then, auto mode asks before each command")
	} else {
		c.ok("sandbox", "auto mode confines commands")
	}
}

func (c *checkup) mcp(ctx context.Context, conn *client.Conn) error {
	c.working("Connecting to MCP servers")
	servers, err := settledMCP(ctx, conn)
	if err == nil && len(servers) == 0 {
		c.ok("MCP", "no servers")
	}
	for _, s := range servers {
		switch problems := oneLine(s.Name) + ": " + strings.Join(s.Problems, "\n"); {
		case s.State == rpc.MCPConnecting:
			c.warn("MCP", fmt.Sprintf("%s has not answered in %v: check its command or URL", oneLine(s.Name), mcpPatience))
		case s.State == rpc.MCPFailed:
			c.fail("MCP", problems+"\ncheck its command or URL in the configuration")
		case len(s.Problems) > 0:
			c.warn("MCP", problems)
		default:
			c.ok("MCP", "%s, with %s", oneLine(s.Name), client.Count(len(s.Tools), "tool"))
		}
	}
	return err
}

func settledMCP(ctx context.Context, conn *client.Conn) ([]rpc.MCPServer, error) {
	deadline := time.After(mcpPatience)
	for {
		list, err := rpc.MCPList.Call(ctx, conn, rpc.Empty{})
		if err != nil || !slices.ContainsFunc(list.Servers, func(s rpc.MCPServer) bool { return s.State == rpc.MCPConnecting }) {
			return list.Servers, err
		}
		select {
		case <-conn.Events.Ready:
			conn.Events.Take()
		case <-deadline:
			return list.Servers, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *checkup) store(ctx context.Context, conn *client.Conn, status rpc.Status) error {
	c.working("Checking the store")
	check, err := rpc.StoreCheck.Call(ctx, conn, rpc.Empty{})
	switch {
	case err != nil:
		return err
	case len(check.Problems) > 0:
		c.fail("store", strings.Join(check.Problems, "\n")+"\nto start afresh: export the threads that you need, run agent-lsp stop,\nmove "+status.StorePath+" aside, and import them")
	default:
		c.ok("store", "consistent: %s, %s\n%s", client.Count(check.Threads, "thread"), client.Count(check.Entries, "record"), oneLine(status.StorePath))
	}
	return nil
}
