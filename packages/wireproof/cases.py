"""One result from many judgements: per tool, per revision, per frame."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager

from wireproof.outcomes import NotTested, Outcome, Passed, Untestable
from wireproof.probes import gather
from wireproof.terms import WORST_FIRST, Owner, Status


class Cases:
    """Collects an outcome per case, and concludes with the worst."""

    def __init__(self) -> None:
        self.outcomes: list[tuple[str, Outcome]] = []

    def add(self, name: str, outcome: Outcome | str) -> None:
        self.outcomes.append((name, Passed(outcome) if isinstance(outcome, str) else outcome))

    @contextmanager
    def of(self, name: str, passed: str = "held") -> Iterator[None]:
        """Judge one case: what the block raises becomes its outcome, and the loop goes on."""
        try:
            yield
        except Untestable:
            raise
        except Outcome as outcome:
            self.add(name, outcome)
        else:
            self.add(name, passed)

    def conclude(
        self, passed: str | None = None, *, empty: str = "nothing to judge", any_pass: bool = False
    ) -> Outcome:
        """The first of the worst cases. With no case it is `not_tested`: nothing passes vacuously.

        `any_pass` lets passed cases outweigh those that could not be tested, for a rule that is only sampled.
        """
        if not self.outcomes:
            return NotTested(empty)
        outcomes = [outcome for _, outcome in self.outcomes]
        if any_pass and any(outcome.status is Status.PASS for outcome in outcomes):
            outcomes = [outcome for outcome in outcomes if outcome.status is not Status.NOT_TESTED]
        worst = min(outcomes, key=lambda one: (WORST_FIRST.index(one.status), one.owner is not Owner.PROVIDER))
        summary = Outcome(passed if passed and worst.status is Status.PASS else worst.evidence)
        summary.status, summary.owner, summary.kind = worst.status, worst.owner, worst.kind
        summary.expected, summary.observed = worst.expected, worst.observed
        summary.exchanges, summary.details = worst.exchanges, worst.details
        summary.cases = [leaf for name, outcome in self.outcomes for leaf in _leaves(name, outcome)]
        summary.sites = {site for outcome in outcomes for site in outcome.sites}
        return summary


def _leaves(name: str, outcome: Outcome) -> list[tuple[str, Outcome]]:
    return [(f"{name}: {inner}", leaf) for inner, leaf in outcome.cases] or [(name, outcome)]


async def each[Item](
    items: Iterable[Item], judge: Callable[[Item], Awaitable[Outcome | str]], *, name: Callable[[Item], str] = str
) -> Cases:
    """Judge the items concurrently. The cases keep the items' order."""

    async def outcome_of(item: Item) -> Outcome | str:
        try:
            return await judge(item)
        except Untestable:
            raise
        except Outcome as outcome:
            return outcome

    listed = list(items)
    cases = Cases()
    for item, outcome in zip(listed, await gather(*map(outcome_of, listed)), strict=True):
        cases.add(name(item), outcome)
    return cases
