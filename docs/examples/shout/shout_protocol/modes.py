import sys

import anyio

from shout_protocol.provider import Shouter
from wireproof import Modes, misbehaviour


@misbehaviour("whisper", trips={"capitals": 'sent "hello", got "hello"'})
class Whisper(Shouter):
    """Leaves the text as it came."""

    async def shout(self, text):
        return text


@misbehaviour("mute", trips={"answers": "after the request"})
class Mute(Shouter):
    """Never answers."""

    async def shout(self, text):
        await anyio.sleep_forever()


MODES = Modes(Shouter, topics=[sys.modules[__name__]])
