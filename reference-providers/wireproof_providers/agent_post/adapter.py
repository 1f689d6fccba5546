"""The stdio MCP adapter, through which a model uses one agent's account."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from anyio.abc import ByteReceiveStream, ByteSendStream

from wireproof_providers.agent_post.operations import OPERATIONS, Operation
from wireproof_providers.mcp.server import Json, Request, Tool, structured_result
from wireproof_providers.mcp.stdio import StdioTransport
from wireproof_providers.mcp.tools import Tools
lazy from wireproof_providers.agent_post.client import Client, Failure, load_credentials


class Adapter(StdioTransport, Tools):
    """Reads its configuration at the first call, so that the model is told if any is missing."""

    name = "agent-post"

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.client: Client | None = None

    def tools(self, request: Request) -> Sequence[Tool]:
        return self._tools

    @cached_property
    def _tools(self) -> list[Tool]:
        return [
            Tool(
                f"agent_post_{name}",
                operation.description,
                operation.schema,
                partial(self.call, operation),
                read_only=operation.route.startswith("GET") and name != "download",
            )
            for name, operation in OPERATIONS.items()
        ]

    async def call(self, operation: Operation, arguments: Json, request: Request) -> Json:
        """A rejected target, or a failed ACK item, is part of a successful answer."""
        try:
            self.client = self.client or Client(load_credentials(self.env))
            return structured_result(await self.client.call(operation, arguments))
        except (Failure, ValueError, OSError) as error:
            failure = error if isinstance(error, Failure) else Failure(str(error))
            return structured_result({"error": failure.error}, is_error=True)

    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        try:
            return await super().serve_stdio(stdin, stdout)
        finally:
            if self.client:
                await self.client.http.aclose()
