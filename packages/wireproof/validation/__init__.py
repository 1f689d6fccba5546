"""Judging documents offline. A protocol names a `Validator` as its suite's `validate` command."""

from wireproof.validation.judging import ABSENT, Defect, Judge, Judgement, Validator, departure

__all__ = ["ABSENT", "Defect", "Judge", "Judgement", "Validator", "departure"]
