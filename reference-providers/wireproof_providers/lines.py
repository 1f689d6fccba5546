"""Newline-delimited messages, for the providers that speak on stdio."""

from collections.abc import AsyncIterator

from anyio.abc import ByteReceiveStream


async def read_lines(stream: ByteReceiveStream) -> AsyncIterator[bytes]:
    """Each line without its line feed, however the writer's chunks fall."""
    partial = b""
    async for chunk in stream:
        *lines, partial = (partial + chunk).split(b"\n")
        for line in lines:
            yield line
    if partial:
        yield partial
