"""Turning a finished run into a recording that holds no secret."""

import base64
from collections.abc import Mapping
from typing import Any

from wireproof import __version__
from wireproof.context import Run
from wireproof.replay.recording import Recording, StoredExchange, StoredMessage, StoredPipe
from wireproof.targets import Url
from wireproof.wire.exchange import OPAQUE, SECRET_HEADERS, Exchange, Message
from wireproof.wire.stdio import Pipe


class Recorder:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.exchanges = run.trace.exchanges
        self.line_numbers = {id(line): number for pipe in run.pipes for number, line in enumerate(pipe.lines)}

    def recording(self) -> Recording:
        run, settings = self.run, self.run.settings
        variables = {name: value for name in run.suite.variables if (value := settings.variable(name))}
        return Recording(
            format="wireproof-recording/1",
            wireproof=__version__,
            protocol=run.suite.name,
            target=self.text(run.label),
            transport=run.transport,
            url=self.text(run.target.url) if isinstance(run.target, Url) else "",
            started_provider=run.started_provider,
            seed=run.seed,
            allow=settings.allow,
            only=list(settings.only),
            skip=list(settings.skip),
            timeout=settings.timeout,
            headers=self.data(run.headers),
            variables=self.data(variables),
            options=self.data(settings.options),
            observations=self.data(run.trace.observations),
            pipes=[self.pipe(pipe) for pipe in run.pipes],
            exchanges=[self.exchange(exchange) for exchange in self.exchanges],
        )

    def is_withheld(self, exchange: Exchange) -> bool:
        return OPAQUE in exchange.tags and not self.run.settings.record_output

    def exchange(self, exchange: Exchange) -> StoredExchange:
        withheld = self.is_withheld(exchange) and exchange.reply is not None
        line = self.line_numbers.get(id(exchange.reply))
        return StoredExchange(
            name=self.text(exchange.name),
            rank=self.data(exchange.rank),
            request=self.message(exchange.request) if exchange.request else None,
            reply=self.message(exchange.reply) if exchange.reply and line is None and not withheld else None,
            pipe=self.text(exchange.connection),
            line=line,
            window=exchange.window,
            tags=sorted(exchange.tags),
            complete=exchange.is_complete,
            withheld=withheld,
            blamed=exchange.is_blamed,
            failure_kind=exchange.failure_kind,
            failure=self.text(exchange.failure or ""),
        )

    def pipe(self, pipe: Pipe) -> StoredPipe:
        opaque = [one for one in self.exchanges if one.connection == pipe.name and self.is_withheld(one)]
        outputs = {one.reply.body for one in opaque if one.reply}
        claimed = {id(one.reply) for one in self.exchanges}
        # A reply that came after its deadline is nobody's, yet holds the same kind of output.
        late_from = min((one.window[1] for one in opaque if one.failure), default=len(pipe.lines))
        lines = [
            None if line.body in outputs or (number >= late_from and id(line) not in claimed) else self.message(line)
            for number, line in enumerate(pipe.lines)
        ]
        stderr = "\n".join(self.run.stderr_lines(pipe.stderr))
        return StoredPipe(self.text(pipe.name), self.data(pipe.rank), lines, pipe.ends_mid_line, self.text(stderr))

    def message(self, message: Message) -> StoredMessage:
        text = self.run.secrets.redact(message.body.decode(errors="surrogateescape"), numbered=True)
        binary = base64.b64encode(text.encode(errors="surrogateescape")).decode() if message.utf8_error else ""
        headers = {name: self.header(name, value) for name, value in message.headers.items()}
        return StoredMessage("" if binary else text, binary, self.text(message.start), headers, message.status)

    def header(self, name: str, value: str) -> str:
        redacted = self.text(value)
        return "redacted" if name.lower() in SECRET_HEADERS and redacted == value else redacted

    def text(self, text: str) -> str:
        return self.run.secrets.redact(text, numbered=True).encode(errors="backslashreplace").decode()

    def data(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {self.text(str(name)): self.data(member) for name, member in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return value if value is None or isinstance(value, int | float) else self.text(str(value))
