"""Read-only tools for assistants, by the Model Context Protocol. Only `server` imports the SDK."""
