"""A Model Context Protocol server for both eras, on stdio and Streamable HTTP."""
