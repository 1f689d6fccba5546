"""The program that stands in for the model. It tells Wireproof what it was given, and does as it is told.

Its connection stays open for as long as it or its child lives, which is how Wireproof knows that both have gone.
When Wireproof closes the connection they end, so neither can outlive a run.
"""

import os
import socket
import sys
lazy import signal


def main(port: str, verb: str = "", *words: str) -> int:
    if verb not in ("read", "work"):
        print("usage: $AGENT_POST_WORKER read|work < message", file=sys.stderr)
        return os.EX_USAGE
    text = os.fsencode(" ".join(words)) + sys.stdin.buffer.read()
    tools = os.environb.get(b"AGENT_POST_TOOLS", b"").replace(b"\n", b",")
    rig = socket.socket()
    rig.connect(("127.0.0.1", int(port)))
    rig.sendall(b"%s %d %s\n%s" % (verb.encode(), len(text), tools, text))
    manner, status, output = (rig.makefile("rb").readline() or b"exit 1 ").split(b" ", 2)
    if manner != b"exit":
        start_stubborn_child(rig)
    if manner == b"hang":
        rig.recv(1)
    os.write(1, output)
    return int(status)


def start_stubborn_child(rig: socket.socket) -> None:
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if not os.fork():
        try:
            os.closerange(0, 3)  # or whoever reads the worker's output would wait for this child too
            rig.recv(1)
        finally:
            os._exit(0)
    signal.signal(signal.SIGTERM, before)


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
