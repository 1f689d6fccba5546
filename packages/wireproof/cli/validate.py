"""`wireproof validate`."""

from itertools import chain
from typing import Any

from wireproof import options
from wireproof.cli.delegate import delegate
from wireproof.cli.parser import Parser, split_protocol
from wireproof.errors import unknown
from wireproof.registry import command_for
from wireproof.validation import Validator
from wireproof.validation.files import Tally, judge_file, named_files
from wireproof.validation.printing import print_json, print_text


def main(arguments: list[str]) -> int:
    protocol, rest = split_protocol("validate", arguments)
    if protocol is None:
        return delegate("validate", arguments)
    validator: Validator = command_for(protocol, "validate")
    parsed = _parser(protocol, validator).parse_args(rest)
    if parsed.type is not None and parsed.type not in validator.types:
        raise unknown("--type", parsed.type, validator.types)
    given = {name: value for name in options.declared(validator.options) if (value := vars(parsed)[name]) is not None}
    chosen = options.build(validator.options, given)

    tallies = [Tally(file) for file in named_files(parsed.files)]
    remarks = chain.from_iterable(judge_file(validator.judge(parsed.type, chosen), tally) for tally in tallies)
    if parsed.json:
        print_json(protocol, remarks, tallies)
    else:
        print_text(remarks, tallies)
    return int(any(tally.errors for tally in tallies))


def _parser(protocol: str, validator: Validator) -> Parser:
    parser = Parser(
        f"wireproof validate {protocol}",
        "Check documents offline. A file holds one document, an array of them, or JSON Lines. "
        "Exit 0: all valid; 1: something is not; 2: bad usage.",
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a file, a folder of .json, .jsonl and .ndjson files, or - for stdin")
    add("-t", "--type", help=f"what every document is, if not detected: {', '.join(validator.types)}")
    add("--json", action="store_true", help="print the result as JSON, and nothing else")
    for name, spec in options.declared(validator.options).items():
        takes = {"action": "append" if spec.repeats else "store", "metavar": "|".join(spec.choices) or spec.metavar}
        kind: dict[str, Any] = {"action": "store_true"} if spec.is_switch else takes
        add(options.flag(name), help=spec.help.replace("%", "%%"), **kind)
    return parser
