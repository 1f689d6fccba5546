"""The time of day, which the proof speeds up together with the event loop's own clock."""

import asyncio
import time


def now() -> float:
    """Seconds since the epoch."""
    try:
        wall_time = getattr(asyncio.get_running_loop(), "wall_time", time.time)
    except RuntimeError:
        return time.time()
    return float(wall_time())
