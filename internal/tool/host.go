package tool

// Host is the agent, as the tools that call upwards see it.
type Host any
