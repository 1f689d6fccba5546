"""An HTTP provider that Wireproof starts with `--start`."""

from typing import TYPE_CHECKING

import anyio

from wireproof.outcomes import Untestable
from wireproof.targets import Url
from wireproof.text import show
from wireproof.wire.origins import origin_of
from wireproof.wire.process import Program, describe_exit

if TYPE_CHECKING:
    from wireproof.context import Run

_POLL_SECONDS = 0.02  # a port gives no event when it opens


class StartedServer:
    def __init__(self, run: "Run", target: Url) -> None:
        origin = origin_of(target.url)
        assert origin
        _, self._host, self._port = origin
        self._run = run
        self._target = target
        self._program: Program | None = None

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
            return
        raise Untestable(f"nothing listened on {place} within {run.settings.start_timeout:g} s of --start")

    async def restart(self, *, kill: bool = False) -> None:
        """Stop the server, by SIGKILL if asked, and start it again."""
        assert self._program
        if kill:
            self._program.kill()
        await self._program.stop()
        with anyio.move_on_after(self._run.settings.timeout):
            while await self._is_listening():
                await anyio.sleep(_POLL_SECONDS)
        await self.start()

    async def _is_listening(self) -> bool:
        with anyio.move_on_after(1):
            try:
                await (await anyio.connect_tcp(self._host, self._port)).aclose()
            except OSError:
                return False
            return True
        return False
