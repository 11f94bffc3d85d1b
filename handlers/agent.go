package handlers

// routeAgent registers the agent's methods, each as serve(c, rpc.TurnStart, c.server.agent.TurnStart).
func (c *conn) routeAgent() {}
