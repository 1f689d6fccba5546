"""Statuses, verdicts, selection, isolation and ordering."""

import threading
from functools import partial

import anyio
import pytest

import wireproof
from tests.engine.toy import judged, run_toy, scripted, toy_check, toy_suite
from wireproof import (
    Allow,
    Cases,
    Concern,
    InProcess,
    Isolation,
    Level,
    NotApplicable,
    NotTested,
    Owner,
    Untestable,
    UsageError,
    Violation,
    gather,
    probe,
)
from wireproof.proof.fast_clock import FastLoop


def ending(outcome):
    async def judge(run):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return judge


def violation(owner=Owner.PROVIDER):
    return Violation("broken", expected="1", observed="2", owner=owner)


@pytest.mark.parametrize(
    ("outcome", "options", "status", "verdict", "exit_code", "strict_exit_code"),
    [
        ("fine", {}, "pass", "conformant", 0, 0),
        (NotApplicable("no"), {}, "not_applicable", "conformant", 0, 0),
        (Concern("odd", expected="1", observed="2"), {}, "warn", "conformant", 0, 1),
        (violation(), {"level": Level.SHOULD}, "warn", "conformant", 0, 1),
        (violation(), {}, "fail", "nonconformant", 1, 1),
        (violation(Owner.BROWSER), {}, "fail", "incomplete", 0, 1),
        (violation(Owner.CONSUMER), {}, "fail", "incomplete", 1, 1),
        (NotTested("no data"), {}, "not_tested", "incomplete", 0, 1),
        ("fine", {"allow": Allow.WRITE}, "not_tested", "incomplete", 0, 1),
        (NotTested("no data"), {"core": True}, "not_tested", "untested", 2, 2),
        (Untestable("refused"), {}, "not_tested", "untested", 2, 2),
        (KeyError("ours"), {}, "error", "incomplete", 3, 3),
    ],
)
def test_an_outcome_gives_its_status_verdict_and_exit_code(
    outcome, options, status, verdict, exit_code, strict_exit_code
):
    check = toy_check("rule", ending(outcome), **options)
    report = run_toy(check)
    assert (report["rule"].status, report.verdict, report.exit_code) == (status, verdict, exit_code)
    assert report.passed == (exit_code == 0)
    assert report.counts[status] == sum(report.counts.values()) == 1
    assert run_toy(check, strict=True).exit_code == strict_exit_code


def test_a_check_above_the_allowed_level_is_not_run_and_names_the_flag():
    result = run_toy(toy_check("burst", ending(KeyError("ran")), allow=Allow.DISPOSABLE), allow="write")["burst"]
    assert result.evidence == "needs --allow disposable"


def test_only_reports_a_prerequisite_just_when_it_fails():
    dependent = toy_check("second", ending("fine"), needs=("first",))
    healthy = run_toy(toy_check("first", ending("fine")), dependent, only="second")
    broken = run_toy(toy_check("first", ending(violation())), dependent, only="second")
    assert [result.id for result in healthy.results] == ["second"]
    assert [(result.id, result.status) for result in broken.results] == [("first", "fail"), ("second", "not_tested")]
    assert broken["second"].evidence == "needs first, which failed: broken"


def test_phases_run_in_order_and_a_watch_check_pulls_in_all_but_the_skipped():
    ran = []

    def noting(name):
        async def judge(run):
            await anyio.sleep(0.01 if name == "shared" else 0)
            ran.append(name)
            return name

        return judge

    report = run_toy(
        toy_check("watch", noting("watch"), watch=True),
        toy_check("alone", noting("alone"), isolation=Isolation.ALONE),
        toy_check("shared", noting("shared")),
        toy_check("harmful", noting("harmful")),
        only="watch",
        skip="harmful",
    )
    assert ran == ["shared", "alone", "watch"]
    assert [result.id for result in report.results] == ["watch"]


def test_a_probe_runs_once_for_all_its_judges():
    calls = []

    @probe
    async def ask(question):
        calls.append(question)
        await anyio.sleep(0.01)
        return question.upper()

    async def judge(run):
        return await ask("a") + await ask("b")

    report = run_toy(toy_check("one", judge), toy_check("two", judge))
    assert (calls, [result.evidence for result in report.results]) == (["a", "b"], ["AB", "AB"])


def test_randomness_depends_on_the_seed_and_not_on_scheduling():
    def tokens(delays, seed):
        async def judge(run):
            async def draw(delay):
                await anyio.sleep(delay)
                return run.token()

            return " ".join(await gather(*map(draw, delays)))

        return judged(judge, seed=seed).evidence

    assert tokens([0, 0.01], seed=1) == tokens([0.01, 0], seed=1) != tokens([0, 0.01], seed=2)


def test_cases_give_the_first_of_the_worst_and_never_pass_vacuously():
    async def judge(run):
        cases = Cases()
        for name, outcome in [("a", NotTested("later")), ("b", violation(Owner.NETWORK)), ("c", violation())]:
            with cases.of(name):
                raise outcome
        return cases.conclude("all fine")

    result = judged(judge)
    assert (result.status, result.owner, [case.name for case in result.cases]) == ("fail", "provider", ["a", "b", "c"])
    assert judged(ending(Cases().conclude("all fine"))).status == "not_tested"


def test_a_provider_that_serves_one_request_at_a_time_is_not_blamed_for_our_queue():
    class Serial:
        async def serve_stdio(self, stdin, stdout):
            async for chunk in stdin:
                for line in chunk.splitlines(keepends=True):
                    await anyio.sleep(4)
                    await stdout.send(line)

    async def judge(run):
        pipe = await run.launch()
        await pipe.ask(b"hello\n", lambda line: True)
        return f"{len(await gather(*(pipe.ask(b'x' + bytes([10]), lambda line: True) for _ in range(8))))} answers"

    run = partial(wireproof.run_async, toy_suite(toy_check("queue", judge)), InProcess(Serial))
    assert anyio.run(run, backend_options={"loop_factory": FastLoop})["queue"].evidence == "8 answers"


def test_a_server_that_hangs_on_everything_is_sent_few_requests():
    release = threading.Event()

    async def judge(run):
        return str(await run.http.request("GET", run.url))

    with scripted(lambda request: (release.wait(), {}, b"")) as server:
        report = run_toy(*(toy_check(f"check-{n}", judge) for n in range(40)), target=server.url, timeout=0.5)
        asked = len(server.requests)
        release.set()
    assert report.counts["not_tested"] == 40
    assert asked <= 4


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"only": "rul"}, "did you mean 'rule'"),
        ({"skip": "*"}, "leave no check"),
        ({"allow": "writ"}, "did you mean 'write'"),
        ({"timeout": 0}, "--timeout must be"),
        ({"querry": "x"}, "unknown option 'querry'"),
        ({"headers": {"X-Key": "${WIREPROOF_UNSET}"}}, "WIREPROOF_UNSET is not set"),
    ],
)
def test_a_mistake_in_the_call_is_a_usage_error(choices, message):
    with pytest.raises(UsageError, match=message):
        run_toy(toy_check("rule", ending("fine")), **choices)


def test_nor_is_one_that_sends_its_headers_before_it_takes_its_turn():
    working = anyio.Semaphore(1)

    async def app(scope, receive, send):
        if scope["type"] == "http":
            await send({"type": "http.response.start", "status": 200})
            async with working:
                await anyio.sleep(2)
            await send({"type": "http.response.body", "body": b"done"})

    async def judge(run):
        return f"{len(await gather(*(run.http.request('POST', run.url) for _ in range(60))))} answers"

    run = partial(wireproof.run_async, toy_suite(toy_check("queue", judge)), wireproof.App(app))
    assert anyio.run(run, backend_options={"loop_factory": FastLoop})["queue"].evidence == "60 answers"
