"""One scenario's own server, home and history, and the means to run turns against them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from wireproof import NotTested, rawjson, show
from wireproof.hosting import HttpServer
from wireproof.shapes import describe
from wireproof_spec.agent_post_runtime.schemas import STATUS, TRANSCRIPT
from wireproof_suite.agent_post_runtime.events import Answer, Ask, Call, Delivery, Ending, Event, Letter, Note, Printout
from wireproof_suite.agent_post_runtime.faults import FaultLayer, Held
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.launch import KEPT_BYTES, Launch, launched, run_to_end
from wireproof_suite.agent_post_runtime.session import Rig
from wireproof_suite.agent_post_runtime.stand_in import stand_in
lazy from wireproof_suite.agent_post_runtime.mailbox import Mailbox

Condition = Callable[[], object]

TURNS = 3  # a collector may store in one turn, work in the next and send in a third
EVENTS_PER_TURN = 500

_LOG_FILES = 20
_WITH_STDERR = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")
_SHAPES = {"status": STATUS, "transcript": TRANSCRIPT}


async def _no_trap(held: Held) -> None:
    pass


class Scene:
    """A scenario sets `model`, which answers for the worker, and `trap`, which sees each request before the server."""

    def __init__(self, rig: Rig, root: Path, origin: str) -> None:
        self.rig, self.manifest, self.settings = rig, rig.manifest, rig.run.settings
        self.root = root
        self.mail = mail = Mailbox()
        self.history = History(rig.manifest, reply=f"Result {rig.run.token()}", key=mail.key)
        self.model: Callable[[Ask], Answer] = lambda ask: Answer()
        self.trap: Callable[[Held], Awaitable[None]] = _no_trap
        self.launches: list[Launch] = []
        self._changed = anyio.Event()
        self._heard_bytes = 0
        rig.run.secrets.add(mail.key)
        folders = {"HOME": root / "home", "TMPDIR": root / "tmp", "AGENT_POST_STATE_DIR": root / "state"}
        for folder in folders.values():
            folder.mkdir()
        self.env = {
            **rig.env,
            **{name: str(folder) for name, folder in folders.items()},
            **{name: ",".join(filter(None, ["127.0.0.1", rig.env.get(name)])) for name in ("NO_PROXY", "no_proxy")},
            **({"AGENT_POST_WORKER": str(root / "worker")} if rig.manifest.worker else {}),
            "AGENT_POST_URL": origin,
            "AGENT_POST_API_KEY": mail.key,
            "AGENT_POST_AGENT_ID": mail.agent,
            "AGENT_POST_ALLOWED_SENDERS": f"{mail.peer},{mail.colleague}",
        }

    def record[Kind: Event](self, event: Kind, turn: int = 0) -> Kind:
        event.position, event.turn = len(self.history.events), turn or len(self.launches)
        self.history.events.append(event)
        self.wake()
        return event

    def note(self, text: str, name: str = "") -> Note:
        return self.record(Note(text, name))

    def wake(self) -> None:
        changed, self._changed = self._changed, anyio.Event()
        changed.set()

    async def until(self, condition: Condition, seconds: float) -> bool:
        with anyio.move_on_after(seconds):
            while not condition() and self._heard_bytes < KEPT_BYTES:
                await self._changed.wait()
        if self._heard_bytes >= KEPT_BYTES:
            raise NotTested("the runtime sent the server and the worker 1 MiB in one scenario, the most that is kept")
        return bool(condition())

    def deliver(
        self, description: str = "the peer sends a task", *, sender: str = "", nonce: str = "", in_group: bool = False
    ) -> Letter:
        sender, nonce = sender or self.mail.peer, nonce or self.rig.run.token()
        sent = self.mail.send(sender, self.manifest.task.replace("{nonce}", nonce), in_group=in_group)
        return self.record(Letter(sent["message_id"], sent["channel_id"], sender, nonce, description))

    def answer_worker(self, ask: Ask) -> None:
        self._heard_bytes += len(ask.text)
        ask.answer = self.model(ask)
        self.record(ask)

    async def answer_call(self, held: Held) -> None:
        self._heard_bytes += len(held.call.request.body)
        call = self.record(held.call)
        await self.trap(held)
        if not call.reply and call.delivery is not Delivery.CLOSED:
            await held.commit()
        for message in call.claimed:
            self.rig.run.secrets.add(message["claim_token"])
        self.wake()

    @asynccontextmanager
    async def running(
        self, env: Mapping[str, str] | None = None, *, argv: Sequence[str] = (), beside: bool = False
    ) -> AsyncIterator[Launch]:
        """A turn, which is killed if it outlasts the block. One that runs `beside` another shares its slot."""
        if self.launches and not beside:
            await anyio.sleep(self.manifest.retry_seconds)
        number, endings = len(self.launches) + 1, []

        def on_end(turn: Launch) -> None:
            endings.append(self.record(Ending(turn.status or 0, turn.killed), number))
            self.rig.has_seen_an_end |= not turn.killed

        async with nullcontext() if beside else self.rig.slots:
            if self.rig.always_hangs:
                raise NotTested("the runtime's turns do not end: see turn-ends")
            command = [*_WITH_STDERR, *(argv or self.manifest.turn)]
            async with launched(self.rig.run, command, {**self.env, **(env or {})}, self.rig.folder, on_end) as turn:
                self.launches.append(turn)
                yield turn
        endings[0].output = bytes(turn.output)

    @property
    def patience(self) -> float:
        """How long a turn may take, once it has shown a sign of life."""
        if not self.manifest.deadline_seconds:
            return self.settings.start_timeout
        return self.manifest.deadline_seconds + self.manifest.grace_seconds + self.settings.timeout

    async def reaches(self, turn: Launch, condition: Condition) -> bool:
        """Wait until the condition holds or the turn ends. If neither comes, the scenario is over."""
        events, began, limit = self.history.events, len(self.history.events), self.settings.start_timeout

        def is_settled() -> object:
            return condition() or turn.status is not None

        if await self.until(lambda: len(events) > began or is_settled(), limit):
            await self.until(lambda: len(events) > began + EVENTS_PER_TURN or is_settled(), limit := self.patience)
        if not is_settled():
            is_runaway = len(events) > began + EVENTS_PER_TURN
            span = f"{EVENTS_PER_TURN} requests" if is_runaway else f"{limit:g} s"
            stall = self.note(f"turn {len(self.launches)} did not end within {span}", "stalled")
            self.rig.always_hangs = not self.rig.has_seen_an_end
            raise self.history.untested(f"{stall}: see turn-ends")
        return bool(condition())

    async def turn(self, env: Mapping[str, str] | None = None) -> None:
        async with self.running(env) as turn:
            await self.reaches(turn, lambda: False)
        if not self.history.every(Call):
            raise self.history.untested("the turn made no request to $AGENT_POST_URL: see turn-ends")

    async def turns(self, at_most: int = TURNS, *, until: Condition = lambda: False) -> bool:
        for _ in range(at_most):
            if until():
                break
            await self.turn()
        return bool(until())

    async def kill(self, why: str) -> None:
        await self.launches[-1].kill(why)

    async def consult(self, hook: str, *words: str) -> None:
        """Run one of the manifest's commands, if it has it."""
        if not (argv := getattr(self.manifest, hook)):
            return
        async with self.rig.slots:
            printed, problem = await run_to_end(self.rig.run, [*argv, *words], self.env, self.rig.folder)
        printout = self.record(Printout(hook, printed, problem=problem))
        if hook in _SHAPES and not problem:
            try:
                printout.document = rawjson.parse(printed)
                if departure := _SHAPES[hook].first_problem(printout.document):
                    printout.problem = describe("in its output", departure).evidence
            except ValueError:
                printout.problem = f"it printed {show(printed, 80)}, which is not JSON"

    def collect_logs(self) -> None:
        paths = sorted(filter(Path.is_file, self.root.rglob("*.log")))
        self.history.unread_logs = len(paths[_LOG_FILES:])
        for path in paths[:_LOG_FILES]:
            with suppress(OSError), path.open("rb") as log:
                self.history.logs[str(path.relative_to(self.root))] = log.read(KEPT_BYTES)


@asynccontextmanager
async def open_scene(rig: Rig) -> AsyncIterator[Scene]:
    async with AsyncExitStack() as stack:
        root = Path(stack.enter_context(TemporaryDirectory(prefix="wireproof-", ignore_cleanup_errors=True)))
        server = HttpServer()
        stack.push_async_callback(server.stop)
        scene = Scene(rig, root, server.origin)
        stack.callback(scene.mail.post.close)
        await server.start(FaultLayer(scene.mail.post.http_app(), scene.answer_call))
        await stack.enter_async_context(stand_in(root / "worker", scene.answer_worker, scene.wake))
        yield scene
