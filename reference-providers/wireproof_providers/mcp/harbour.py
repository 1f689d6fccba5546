"""A small, complete server: the tide table and logbook of an imaginary harbour."""

from collections.abc import Sequence
from functools import cached_property

from wireproof_providers.mcp.features import FullServer, Prompt, Resource, Template, text_block
from wireproof_providers.mcp.server import Json, Request, Tool, structured_result, text_result
from wireproof_spec.schema import NUMBER, STRING, one_of, record

HIGH_WATER = {"north-quay": 4.2, "south-quay": 3.8, "marina": 2.9}  # metres
LOGBOOK = "harbour://logbook"


class HarbourServer(FullServer):
    """Serves a tide table, a logbook and a chart."""

    name = "wireproof-harbour"
    instructions = "Look up the high water at a berth before advising a skipper."

    def __init__(self) -> None:
        self.logbook = ["Harbour opened."]

    def tools(self, request: Request) -> Sequence[Tool]:
        return self.own_tools

    @cached_property
    def own_tools(self) -> list[Tool]:
        berth = STRING | one_of(*HIGH_WATER) | {"x-mcp-header": "Berth"}
        height = record({"berth": STRING, "metres": NUMBER})
        return [
            Tool(
                "high_water",
                "The height of high water at a berth.",
                record({"berth": berth}),
                self.high_water,
                height,
                read_only=True,
            ),
            Tool("survey", "Sound every berth, and name the deepest.", record({}), self.survey, read_only=True),
            Tool("log_entry", "Add a line to the logbook.", record({"text": STRING}), self.log_entry),
        ]

    async def high_water(self, arguments: Json, request: Request) -> Json:
        return structured_result({"berth": arguments["berth"], "metres": HIGH_WATER[arguments["berth"]]})

    async def survey(self, arguments: Json, request: Request) -> Json:
        await request.log("info", "survey started")
        for done in range(len(HIGH_WATER)):
            await request.progress(done + 1, len(HIGH_WATER))
        return text_result(f"The deepest berth is {max(HIGH_WATER, key=HIGH_WATER.__getitem__)}.")

    async def log_entry(self, arguments: Json, request: Request) -> Json:
        self.logbook.append(arguments["text"])
        await self.announce_update(request, LOGBOOK)
        return text_result("Logged.")

    def resources(self) -> Sequence[Resource]:
        return [
            Resource(LOGBOOK, "logbook", "text/plain", "\n".join(self.logbook)),
            Resource("harbour://chart", "chart", "application/octet-stream", bytes(range(16))),
        ]

    def templates(self) -> Sequence[Template]:
        def describe(berth: str) -> str | None:
            return f"High water at {berth} is {HIGH_WATER[berth]} m." if berth in HIGH_WATER else None

        return [Template("harbour://berths/{berth}", "berth", "text/plain", describe)]

    def prompts(self) -> Sequence[Prompt]:
        def advise(arguments: Json) -> list[Json]:
            return [text_block(f"May a boat that draws 3 m lie at {arguments['berth']}?")]

        return [
            Prompt("briefing", "Sum up the day.", lambda _: [text_block("Sum up the logbook in three lines.")]),
            Prompt("advise", "Advise a skipper.", advise, {"berth": list(HIGH_WATER)}),
        ]
