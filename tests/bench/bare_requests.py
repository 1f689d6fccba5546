"""`python -m tests.bench.bare_requests URL COUNT` posts `{}` with httpx on every core, and judges nothing."""

import os
import ssl
import sys
from multiprocessing import Pool

import anyio
import httpx

CONNECTIONS_PER_CORE = 32


async def send(url, count):
    no_roots = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def on_one_connection():
        async with httpx.AsyncHTTPTransport(verify=no_roots) as connection:
            for _ in range(count // CONNECTIONS_PER_CORE):
                await (await connection.handle_async_request(httpx.Request("POST", url, json={}))).aread()

    async with anyio.create_task_group() as group:
        for _ in range(CONNECTIONS_PER_CORE):
            group.start_soon(on_one_connection)


if __name__ == "__main__":
    cores = os.process_cpu_count()
    with Pool(cores) as pool:
        pool.starmap(anyio.run, [(send, sys.argv[1], int(sys.argv[2]) // cores)] * cores)
