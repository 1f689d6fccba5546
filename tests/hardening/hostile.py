"""A provider that tries to hang, flood or outlive its checker: `hostile.py stdio|http TRICK [ARGUMENT]`."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path

transport, trick, argument = [*sys.argv[1:], ""][:3]
MEGABYTE = b"x" * (1 << 20)
NOTIFICATION = b'{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"again"}}\n'
BODIES = {
    "deep": b"[" * 100_000 + b"]" * 100_000,
    "wide": b" " * 100 + b"[" + b"{}," * 9_000_000 + b"{}]" if trick == "wide" else b"",
}


def repeat(write, data, pause=0.0, times=100_000):
    for _ in range(times):
        write(data)
        time.sleep(pause)


def leave_children():
    """Children in our group, out of it, and out of it with no environment, all deaf to SIGTERM. Ids go to a file."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ways = [{}, {"start_new_session": True}, {"start_new_session": True, "env": {}}]
    children = [subprocess.Popen(["sleep", "120"], **way) for way in ways]
    part = Path(f"{argument}.{os.getpid()}")  # a run may start two of these at once
    part.write_text(json.dumps([os.getpid(), *(child.pid for child in children)]))
    part.rename(argument)


def on_stdio():
    def write(data):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    match trick:
        case "drip":
            repeat(write, b" ", 0.05)
        case "endless-line":
            repeat(write, MEGABYTE, times=1024)
        case "endless-lines":
            repeat(write, NOTIFICATION * 1000)
        case "stderr-flood":
            repeat(sys.stderr.buffer.write, MEGABYTE, times=300)
        case "deep" | "wide":
            write(BODIES[trick] + b"\n")
        case "endless-pages":
            for number, request in enumerate(map(json.loads, sys.stdin)):
                hello = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {}}
                result = hello if request["method"] == "initialize" else {"tools": [], "nextCursor": str(number)}
                if "id" in request:
                    write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode() + b"\n")
        case "children":
            leave_children()
    time.sleep(120)


def head(status, *headers):
    return "\r\n".join([f"HTTP/1.1 {status} X", "Connection: close", *headers, "", ""]).encode()


def answer(connection):
    as_json = "Content-Type: application/json"
    with suppress(OSError), connection:
        connection.recv(1 << 16)
        write = connection.sendall
        match trick:
            case "silent":
                time.sleep(120)
            case "drip-headers":
                write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                repeat(write, b"x", 0.05)
            case "drip":
                write(head(200, as_json))
                repeat(write, b" ", 0.05)
            case "flood":
                write(head(200, as_json))
                repeat(write, MEGABYTE, times=1024)
            case "endless-sse":
                write(head(200, "Content-Type: text/event-stream"))
                repeat(write, (b"data: " + NOTIFICATION + b"\n") * 100)
            case "endless-event":
                write(head(200, "Content-Type: text/event-stream"))
                repeat(write, b"data: twenty bytes here\n" * 10_000)
            case "gzip-bomb":
                write(head(200, as_json, "Content-Encoding: gzip"))
                packer = zlib.compressobj(wbits=31)
                repeat(lambda data: write(packer.compress(data)), MEGABYTE, times=1024)
            case "deep" | "wide":
                write(head(200, as_json) + BODIES[trick])
            case "redirect-loop":
                write(head(307, "Location: /again", "Content-Length: 0"))
            case "gateway":
                write(head(502, "Content-Type: text/html") + b"<h1>Bad Gateway</h1>")
            case "throttled":
                write(head(429, "Retry-After: 3600"))
            case "reset":
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([1, 0, 0, 0, 0, 0, 0, 0]))
                return
        connection.shutdown(socket.SHUT_WR)
        while connection.recv(1 << 16):  # closing over unread bytes would reset the connection
            pass


def on_http():
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}/", file=sys.stderr, flush=True)
    while True:
        threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()


on_stdio() if transport == "stdio" else on_http()
