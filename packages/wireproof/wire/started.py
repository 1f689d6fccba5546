"""An HTTP provider that Wireproof starts with `--start`."""

import anyio

from wireproof.outcomes import Untestable
from wireproof.targets import Url
from wireproof.text import show
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, Exited, WireFailure
from wireproof.wire.origins import origin_of
from wireproof.wire.process import Program, describe_exit
lazy from wireproof.context import Run

_POLL_SECONDS = 0.02  # a port gives no event when it opens
_DYING_SECONDS = 1.0  # between a server's sockets closing and its exit


class StartedServer:
    def __init__(self, run: Run, target: Url) -> None:
        origin = origin_of(target.url)
        assert origin
        _, self._host, self._port = origin
        self._run = run
        self._target = target
        self._program: Program | None = None
        self._is_watched = False  # the program is the server itself, and is meant to be running
        self._is_mourned = False

    @property
    def stderr(self) -> bytes:
        return self._program.stderr if self._program else b""

    async def start(self) -> None:
        """Launch the command and wait until its port accepts a connection."""
        run, place = self._run, f"{self._host}:{self._port}"
        if await self._is_listening():
            raise Untestable(f"something already listens on {place}, so --start would not be what is checked")
        self._program = program = await run.processes.start(
            self._target.start, run.provider_env, run.tasks, self._target.cwd
        )
        run.tasks.start_soon(program.keep_tail, program.stdout)
        with anyio.move_on_after(run.settings.start_timeout):
            while not await self._is_listening():
                with anyio.move_on_after(_POLL_SECONDS):
                    if status := await program.wait():
                        said = show(program.stderr.strip().rpartition(b"\n")[2], 200)
                        raise Untestable(f"the --start command {describe_exit(status)} before listening: {said}")
                    await anyio.sleep_forever()  # a launcher that has put the server in the background
            self._is_watched = program.is_running
            return
        raise Untestable(f"nothing listened on {place} within {run.settings.start_timeout:g} s of --start")

    async def restart(self, *, kill: bool = False) -> None:
        """Stop the server, by SIGKILL if asked, and start it again."""
        assert self._program
        self._is_watched = False
        if kill:
            self._program.kill()
        await self._program.stop()
        with anyio.move_on_after(self._run.settings.timeout):
            while await self._is_listening():
                await anyio.sleep(_POLL_SECONDS)
        await self.start()

    async def death(self, exchange: Exchange) -> WireFailure | None:
        """The failure of an exchange that lost its connection, if the server has exited. Only the first is blamed."""
        if self._program and self._is_watched:
            with anyio.move_on_after(_DYING_SECONDS):
                ending = f"the provider {describe_exit(await self._program.wait())}"
                if self._is_mourned or MAY_GO_UNANSWERED in exchange.tags:
                    return WireFailure(ending, exchange)
                self._is_mourned = True
                return Exited(ending, exchange)
        return None

    async def _is_listening(self) -> bool:
        with anyio.move_on_after(1):
            try:
                await (await anyio.connect_tcp(self._host, self._port)).aclose()
            except OSError:
                return False
            return True
        return False
