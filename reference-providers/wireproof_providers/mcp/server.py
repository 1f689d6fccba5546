"""A server of tools on both transports. Subclass it, and override `tools`."""

from wireproof_providers.mcp.http import HttpRefusal, HttpTransport
from wireproof_providers.mcp.http_call import HttpCall
from wireproof_providers.mcp.messages import Json, Request, RpcError
from wireproof_providers.mcp.stdio import StdioTransport
from wireproof_providers.mcp.tools import Tool, ToolError, structured_result, text_result

__all__ = [
    "HttpCall",
    "HttpRefusal",
    "HttpTransport",
    "Json",
    "Request",
    "RpcError",
    "Server",
    "Tool",
    "ToolError",
    "structured_result",
    "text_result",
]


class Server(StdioTransport, HttpTransport):
    """Subclass `HttpTransport` instead for a server that has no stdio."""
