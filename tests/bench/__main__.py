"""`python -m tests.bench [NAME...]` prints the table of docs/figures.md. Each bench_NAME.py yields its rows."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

names = sys.argv[1:] or [path.stem.removeprefix("bench_") for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
print("| Work | Wall time | Peak memory | Peer | Ratio | Note |\n|---|---|---|---|---|---|")
for name in names:
    with tempfile.TemporaryDirectory() as scratch:
        for row in import_module(f"tests.bench.bench_{name}").rows(Path(scratch)):
            print(row, flush=True)
