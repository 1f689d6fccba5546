"""The stdio transport."""

import re

from wireproof import Concern, Isolation, Level, NotApplicable, NotTested, Violation, check, count, show
from wireproof.rawjson import encode
from wireproof.wire.exchange import MAY_GO_UNANSWERED, OPAQUE, Message, NoAnswer
from wireproof_suite.mcp.era import Era, in_legacy, per_era
from wireproof_suite.mcp.evidence import seen, unanswered
from wireproof_suite.mcp.links import StdioLink
from wireproof_suite.mcp.negotiation import after_discovery, fallback
from wireproof_suite.mcp.replies import Reply, is_response
from wireproof_suite.mcp.requests import echo
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import modern
from wireproof_suite.mcp.traffic import stray

_STDIO = modern("basic/transports/stdio")
_ONLY = ("stdio",)
_EXIT_SECONDS = 5.0
_FOREIGN_ID = "id-é漢"
_RESULT_MEMBER = re.compile(rb"""[{,]\s*["']?(result|contents?|structuredContent|messages)["']?\s*:""")


def printed(session: Session) -> list[tuple[StdioLink, Message]]:
    """Every line of every launch, except a last one that we cut short by stopping the program."""
    lines = []
    for link in (one.link for one in session.in_order() if isinstance(one.link, StdioLink)):
        last = link.pipe.lines[-1] if link.pipe.ends_mid_line and link.pipe.lines else None
        is_cut = last is not None and last.body.startswith(b"{") and last.json_error is not None
        lines += [(link, line) for line in link.pipe.lines if not (is_cut and line is last)]
    if not lines:
        raise NotTested("the server printed nothing; see handshake")
    return lines


def framing_fault(link: StdioLink, line: Message) -> str | None:
    if line.json_error is None:
        is_last = link.pipe.ends_mid_line and line is link.pipe.lines[-1]
        return "a message with no line feed after it" if is_last and link.messages_in(line) else None
    if line.body[:15].lower() == b"content-length:":
        return "a Content-Length header"
    return "a message spread over several lines" if line.body.strip() == b"}" and link.messages_in(line) else None


@check(
    "stdio-stdout-clean",
    spec=_STDIO,
    watch=True,
    transports=_ONLY,
    fix="Print banners and logs to stderr; stdout is for MCP messages alone.",
)
async def stdio_stdout_clean(session: Session) -> str:
    """From launch to exit, every line on stdout is a JSON-RPC message. An empty line is a warning."""
    lines = printed(session)
    if any(framing_fault(link, line) for link, line in lines):
        raise NotTested("messages cannot be told from other output; see stdio-framing")
    strays = [(link, line) for link, line in lines if line.json_error or not link.messages_in(line)]
    for link, line in strays:
        if line.body.strip():
            # A message may follow on the same line, and may hold a tool's output.
            text = line.body.partition(b'{"')[0] if link.messages_in(line) else line.body
            if _RESULT_MEMBER.search(text):
                flaw = f"is not JSON ({line.json_error})" if line.json_error else "has no JSON-RPC envelope"
                observed = f"a line that looks like a result, but {flaw}"
                raise Violation(**seen("stdout has", observed, "only JSON-RPC messages", stray(link, line, OPAQUE)))
            quoted = stray(link, Message(text))
            raise Violation(**seen("stdout has the line", show(text.rstrip(b"\r")), "only JSON-RPC messages", quoted))
    for link, line in strays:
        raise Concern(**seen("stdout has", "an empty line", "only JSON-RPC messages", stray(link, line)))
    return f"{count(len(lines), 'line')} on stdout, all JSON-RPC messages"


@check(
    "stdio-framing",
    spec=_STDIO,
    watch=True,
    transports=_ONLY,
    fix="Write each message as compact JSON and one line feed, with no header.",
)
async def stdio_framing(session: Session) -> str:
    """Each message is one whole line."""
    for link, line in (lines := printed(session)):
        if fault := framing_fault(link, line):
            raise Violation(
                **seen("stdout has", fault, "one message on each line", stray(link, Message(line.body[:40])))
            )
    return f"{count(len(lines), 'line')}, and no message split or prefixed"


async def foreign_id(session: Session) -> Reply:
    return await echo((await session.eras())[0], _FOREIGN_ID, in_utf8=True)


@check(
    "stdio-utf8",
    spec=_STDIO,
    watch=True,
    transports=_ONLY,
    probes=(foreign_id,),
    fix="Read stdin and write stdout as UTF-8, whatever the locale.",
)
async def stdio_utf8(session: Session) -> str:
    """The server reads and writes UTF-8.

    Sends an id that is not ASCII, and decodes all output strictly.
    """
    for link, line in (lines := printed(session)):
        if link.messages_in(line) and (problem := line.utf8_error):
            raise Violation(**seen("in a message on stdout,", problem, "UTF-8", stray(link, line, OPAQUE)))
    sent = [reply for one in session.connections for reply in one.link.replies if reply.sent.get("id") == _FOREIGN_ID]
    returned = sent[0].response.get("id") if sent else None
    if not isinstance(returned, str) or not returned.startswith("id-"):
        raise NotTested("a request with an id that is not ASCII got no answer with a string id; see rpc-id-string")
    if returned != _FOREIGN_ID:
        raise Violation(
            **seen(f"the id {show(_FOREIGN_ID)} came back as", show(returned), "the same text", sent[0].exchange)
        )
    return f"{count(len(lines), 'line')} of UTF-8, and {show(_FOREIGN_ID)} came back intact"


@check(
    "stdio-split-write",
    spec=_STDIO,
    transports=_ONLY,
    fix="Buffer stdin up to each line feed: one read is not one message.",
)
@per_era()
async def stdio_split_write(era: Era) -> str:
    """A request is answered however the writes that carry it fall.

    Writes one request and half of another; once the first is answered, writes the rest.
    """
    first, second = await era.plain(), await era.plain()
    data = encode(second) + b"\n"
    try:
        async with era.turn() as connection:
            await connection.send(first, encode(first) + b"\n" + data[:20], tags=[MAY_GO_UNANSWERED])
            reply = await connection.send(second, data[20:], tags=[MAY_GO_UNANSWERED])
    except NoAnswer as failure:
        raise Violation(**unanswered("a request that came in two writes", failure)) from None
    if not is_response(reply.response):
        raise NotTested("the reply is not a response; see rpc-result-or-error")
    return "a request in two writes, the first shared with another request, was answered"


@check(
    "stdio-survives-discover",
    spec=_STDIO,
    level=Level.ADVICE,
    transports=_ONLY,
    fix="Answer an unknown first request with an error, and go on waiting for `initialize`.",
)
@in_legacy
async def stdio_survives_discover(era: Era) -> str:
    """A legacy server still initializes after `server/discover`, which clients of both eras send first."""
    after = await after_discovery(era.session)
    if after is None:
        raise NotApplicable("no legacy-only process was sent server/discover")
    if not after.reply.has_result:
        control = await fallback(era)
        if control.failure:
            raise NotTested("initialize with an unknown version fails even alone; see init-version-unknown")
        if after.failure or after.reply.code != control.reply.code:
            raise Violation(
                **seen("initialize after server/discover ended so:", after.describe(), "a result", after.exchange)
            )
    return f"initialize after server/discover got {after.describe()}"


@check(
    "stdio-exit-on-eof",
    spec=_STDIO,
    level=Level.SHOULD,
    transports=_ONLY,
    isolation=Isolation.ALONE,
    replayable=False,
    fix="Exit when stdin ends, or every client that quits leaves a server running.",
)
@per_era()
async def stdio_exit_on_eof(era: Era) -> str:
    """The server exits when its stdin is closed."""
    async with era.turn() as connection:
        link = connection.link
        assert isinstance(link, StdioLink)
        await link.pipe.close_stdin()
        status = await link.pipe.exit_status(_EXIT_SECONDS)
    if status is None:
        observed = f"still running after {_EXIT_SECONDS:g} s"
        raise Violation(**seen("with stdin closed, the server is", observed, "an exit", stray(link, Message(b""))))
    return f"exited with status {status} when stdin was closed"
