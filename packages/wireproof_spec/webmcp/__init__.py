"""WebMCP: tools, tasks, what was observed of a consumer's attempt, and whose fault a failure is."""
