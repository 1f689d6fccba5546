"""Handing jobs to a pool, a few to each host at a time."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait

from wireproof.errors import UsageError
from wireproof.fleet.jobs import Job, check, untested
from wireproof.fleet.pools import Pool
from wireproof.report import Report
from wireproof.targets import Url
from wireproof.wire.origins import is_loopback, origin_of

PER_REMOTE_HOST = 2


def dispatch(jobs: Iterable[Job], pool: Pool, per_host: int | None) -> Iterator[tuple[Job, Report]]:
    """Each job's report, exactly once, as it finishes."""
    ready: deque[tuple[str, Job]] = deque()
    held: dict[str, deque[Job]] = defaultdict(deque)
    admitted: Counter[str] = Counter()
    for job in jobs:
        if job.problem:
            yield job, untested(job, job.problem)
            continue
        host, limit = _host_of(job, pool, per_host)
        admitted[host] += 1
        if admitted[host] <= limit:
            ready.append((host, job))
        else:
            held[host].append(job)

    running: dict[Future[Report], tuple[str, Job]] = {}
    while ready or running:
        while ready and len(running) < pool.slots:
            host, job = ready.popleft()
            running[pool.executor.submit(check, job)] = host, job
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            host, job = running.pop(future)
            if held[host]:
                ready.append((host, held[host].popleft()))
            yield job, _report_of(job, future)


def _host_of(job: Job, pool: Pool, per_host: int | None) -> tuple[str, int]:
    """What the job competes for, and how many may share it."""
    target = job.settings.target
    origin = origin_of(target.url) if isinstance(target, Url) else None
    if not isinstance(target, Url) or origin is None:
        return "", pool.programs
    if target.start:
        return f"port {origin[2]}", 1
    return origin[1], per_host or (pool.slots if is_loopback(target.url) else PER_REMOTE_HOST)


def _report_of(job: Job, future: Future[Report]) -> Report:
    try:
        return future.result()
    except CancelledError:
        raise UsageError("the scheduler was lost; the same command resumes the run") from None
    except BrokenExecutor:
        return untested(job, "the worker process died while checking this target")
    except Exception as error:  # only its kind: the text was never redacted
        return untested(job, f"the worker could not check this target ({type(error).__name__}): try `wireproof run`")
