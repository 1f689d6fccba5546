"""The files that a provider is made of, moved into one package."""

import ast
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path

_SPEC = "wireproof_spec"


class Sources:
    """The provider's own package, and whatever it imports from its siblings and from the wire models."""

    def __init__(self, module: str, package: str) -> None:
        home = module.partition(".")[0]
        self._roots = {home: _location(home), _SPEC: _location(_SPEC)}
        self._moved = {home: package if self._roots[home].is_dir() else f"{package}.{home}", _SPEC: f"{package}.spec"}
        self._old_name = re.compile(rf"(?<![\w.])({'|'.join(self._moved)})\b")
        self.files: dict[Path, bytes] = {}
        self.libraries: set[str] = set()

        self._add(module)
        own = module.rpartition(".")[0]
        if own.count("."):  # a file that nothing imports, such as a script, is still part of the example
            for path in self._path(own).glob("*.py"):
                self._add(f"{own}.{path.stem}")
        self.files.setdefault(Path(package, "__init__.py"), b"")

    def renamed(self, text: str) -> str:
        return self._old_name.sub(lambda match: self._moved[match[1]], text)

    def _path(self, module: str) -> Path:
        top, *rest = module.split(".")
        return self._roots[top].joinpath(*rest)

    def _add(self, module: str) -> None:
        top = module.partition(".")[0]
        if top not in self._roots:
            self.libraries |= {top} - sys.stdlib_module_names
            return
        module = module.removesuffix(".__init__")
        path, copy = self._path(module), Path(*self.renamed(module).split("."))
        is_package = (path / "__init__.py").is_file()
        source, copy = (path / "__init__.py", copy / "__init__.py") if is_package else _as_modules(path, copy)
        if copy in self.files or not source.is_file():  # a name within a module is not a file
            return
        text = source.read_text(encoding="utf-8")
        self.files[copy] = self.renamed(text).encode()
        if is_package:
            self.files |= {copy.parent / file.relative_to(path): file.read_bytes() for file in _data_in(path)}
        parent = module.rpartition(".")[0]
        for needed in filter(None, [parent, *_imports(text, module if is_package else parent)]):
            self._add(needed)


def _as_modules(path: Path, copy: Path) -> tuple[Path, Path]:
    return path.with_suffix(".py"), copy.with_suffix(".py")


def _location(top: str) -> Path:
    spec = find_spec(top)
    assert spec and spec.origin
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def _imports(source: str, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _data_in(package: Path) -> Iterator[Path]:
    for entry in sorted(package.iterdir()):
        if entry.is_file() and entry.suffix != ".py":
            yield entry
        elif entry.is_dir() and entry.name != "__pycache__" and not (entry / "__init__.py").exists():
            yield from (file for file in sorted(entry.rglob("*")) if file.is_file())
