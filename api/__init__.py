"""The broker over HTTP and MCP: operations, and the faces that lead to them."""
