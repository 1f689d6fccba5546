import sys
from contextlib import asynccontextmanager

from wireproof import Spec, Suite, Violation, check, judge_liveness, show

SPEC = Spec("https://shout.example/spec")


@asynccontextmanager
async def session(run):
    yield run  # a larger protocol wraps the run in an object that speaks it


@check("capitals", spec=SPEC.section("1"), fix="Upper-case the whole text.", core=True)
async def capitals(run):
    """The reply is the request's text in capitals.

    Sends one word.
    """
    exchange = await run.http.request("POST", run.url, body=b"hello")
    heard = show(exchange.answer.text)
    if exchange.answer.text != "HELLO":
        raise Violation(f'sent "hello", got {heard}', expected='"HELLO"', observed=heard, exchange=exchange)
    return f'sent "hello", got {heard}'


@check("answers", spec=SPEC.section("2"), fix="Answer every request.", watch=True, always=True)
async def answers(run):
    """Every request gets an answer."""
    return judge_liveness(run)


SUITE = Suite("shout", title="Shout", session=session, topics=[sys.modules[__name__]], transports=("http",))
