"""`wireproof prove`."""

import json
from typing import Any

from wireproof.cli.parser import Parser
from wireproof.cli.progress import progress_line
from wireproof.proof.matrix import Proof, prove
from wireproof.registry import modes_for, protocols, suite_for
from wireproof.terms import Status
from wireproof.text import count


def main(arguments: list[str]) -> int:
    parser = Parser("wireproof prove", "Show that every check passes the honest provider and fails each broken mode.")
    parser.add_argument("protocols", nargs="*", metavar="PROTOCOL", help="default: all")
    parser.add_argument("--json", action="store_true", help="print every trial's findings as JSON")
    parser.add_argument("--mode", action="append", default=[], metavar="GLOB", help="try only these modes; repeatable")
    parser.add_argument("--jobs", type=int, metavar="N", help="worker processes (default: one per core)")
    parsed = parser.parse_args(arguments)
    chosen = parsed.protocols or protocols("modes")
    for protocol in chosen:
        modes_for(protocol)  # a misspelt name is refused before the long wait

    proofs = []
    for protocol in chosen:
        with progress_line() as progress:
            proofs.append(prove(protocol, modes=parsed.mode, jobs=parsed.jobs, progress=progress))
        if not parsed.json:
            print(*proofs[-1].problems, _summary(proofs[-1]), sep="\n", flush=True)
    holds = all(proof.holds for proof in proofs)
    if parsed.json:
        print(json.dumps({"holds": holds, "protocols": [_as_json(proof) for proof in proofs]}, indent=2))
    return 0 if holds else 1


def _summary(proof: Proof) -> str:
    modes = modes_for(proof.protocol).by_name
    tried = [modes[name].is_honest for name in {trial.mode for trial in proof.trials}]
    verdict = "the proof holds" if proof.holds else count(len(proof.problems), "problem")
    return (
        f"{proof.protocol}: {verdict}: {count(len(suite_for(proof.protocol).checks), 'check')}, "
        f"{count(tried.count(False), 'broken mode')}, {count(tried.count(True), 'honest configuration')}, "
        f"{count(len(proof.trials), 'run')}"
    )


def _as_json(proof: Proof) -> dict[str, Any]:
    trials = [
        {
            "mode": trial.mode,
            "transport": trial.transport,
            "verdict": trial.report.verdict,
            "findings": {one.id: one.evidence for one in trial.report.having(Status.FAIL, Status.WARN, Status.ERROR)},
            "problems": trial.problems,
        }
        for trial in proof.trials
    ]
    return {"protocol": proof.protocol, "holds": proof.holds, "gaps": proof.gaps, "trials": trials}
