"""The words of a report. Scripts depend on these spellings."""

from enum import StrEnum


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    WARN = "warn"
    NOT_APPLICABLE = "not_applicable"
    NOT_TESTED = "not_tested"
    ERROR = "error"


WORST_FIRST = (Status.ERROR, Status.FAIL, Status.WARN, Status.NOT_TESTED, Status.PASS, Status.NOT_APPLICABLE)


class Verdict(StrEnum):
    CONFORMANT = "conformant"
    INCOMPLETE = "incomplete"
    NONCONFORMANT = "nonconformant"
    UNTESTED = "untested"


class Level(StrEnum):
    MUST = "must"
    SHOULD = "should"
    ADVICE = "advice"


class Owner(StrEnum):
    PROVIDER = "provider"
    NETWORK = "network"
    BROWSER = "browser"
    CONSUMER = "consumer"
    MODEL = "model"
    HARNESS = "harness"


class EvidenceKind(StrEnum):
    STATIC = "static/config"
    FIXTURE = "fixture"
    PROTOCOL = "subprocess/protocol"
    ACTUAL_CONTEXT = "actual-context"
    SCHEDULED_PEER = "scheduled-peer"


class Allow(StrEnum):
    READ = "read"
    WRITE = "write"
    DISPOSABLE = "disposable"

    def covers(self, needed: Allow) -> bool:
        rising = list(Allow)
        return rising.index(self) >= rising.index(needed)
