"""A digest of the code behind an import path, found by reading imports and running none."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from pkgutil import iter_modules

from ilsvm._util.digests import digest, sha256

# Code that saves, draws or describes a fit, and cannot change it.
NOT_IN_FITS = (
    "ilsvm.storage",
    "ilsvm.explain",
    "ilsvm.report",
    "ilsvm.cli",
    "ilsvm.study.jobs._provenance",
    # A fit is named by the rows it receives, not by how they were read and drawn.
    "ilsvm.datasets._dataset",
    "ilsvm.datasets._match",
    "ilsvm.datasets._prepared",
    "ilsvm.datasets._splits",
)
# Libraries under every fit, and their distributions.
_BASE = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn"}
# Libraries that cannot move a number.
_INERT = {"tqdm", "threadpoolctl", "joblib", "pooch", "requests", "yaml", "jsonschema"}


def code_digest(paths: Iterable[str], ignore: tuple[str, ...] = NOT_IN_FITS) -> str:
    """Covers the source that `paths` reach in ilsvm and users' modules, and library versions."""
    return digest(*_reach(frozenset(paths), ignore))


def library_versions(paths: Iterable[str]) -> dict[str, str]:
    return _reach(frozenset(paths), NOT_IN_FITS)[1]


@cache
def _reach(paths: frozenset[str], ignore: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    sources: dict[str, str] = {}
    libraries = set(_BASE)
    pending, seen = list(paths), set()
    while pending:
        path = pending.pop()
        top = path.partition(".")[0]
        if path in seen or path.startswith(ignore) or top in sys.stdlib_module_names:
            continue
        seen.add(path)
        if _is_library(top):
            libraries.add(top)
            if path not in paths or top in _BASE:
                continue
        for module in _defining_modules(path):
            file = _file(module)
            if file is not None and module not in sources and not module.startswith(ignore):
                sources[module] = _sha256(file)
                # A user's installed package can change while its version stays the same.
                pending += [
                    target
                    for _, target in _imports(module)
                    if not _is_library(top) or target.partition(".")[0] == top
                ]
    versions = dict(_version(top) for top in libraries - _INERT)
    return sources, dict(sorted(versions.items()))


_sha256 = cache(sha256)


@cache
def _spec(module: str) -> ModuleSpec | None:
    parent, _, name = module.rpartition(".")
    if not parent:
        # Jobs run as `python -m`, which looks in the working directory first.
        local = PathFinder.find_spec(name, [str(Path.cwd())])
        return local if local and local.origin else find_spec(name) or local
    package = _spec(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    return PathFinder.find_spec(name, list(package.submodule_search_locations))


def _file(module: str) -> Path | None:
    spec = _spec(module)
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


@cache
def _is_library(top: str) -> bool:
    spec = _spec(top)
    if top == "ilsvm" or spec is None:
        return False
    places = [spec.origin] if spec.origin else spec.submodule_search_locations or []
    return any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)


@cache
def _version(top: str) -> tuple[str, str]:
    name = _BASE.get(top, top)
    try:
        return name, metadata.version(name)
    except metadata.PackageNotFoundError:
        names = metadata.packages_distributions().get(top)
        return (names[0], metadata.version(names[0])) if names else (top, "unknown")


def _defining_modules(path: str) -> Iterator[str]:
    """The modules that define `path`, looking through ilsvm's re-exports."""
    module, name = path, ""
    while module and _spec(module) is None:
        module, _, name = module.rpartition(".")
    if not module:
        return
    spec = _spec(module)
    if (
        spec is None
        or spec.submodule_search_locations is None
        or module.partition(".")[0] != "ilsvm"
    ):
        yield module
        return
    # An ilsvm package re-exports many independent things: follow only the one that is named.
    for bound, target in _imports(module):
        if bound == name and target != path:
            yield from _defining_modules(target)
            return
    if name == "__version__":
        return
    # Nothing says where the name comes from, so it may depend on any part of the package.
    yield module
    for inner in iter_modules(spec.submodule_search_locations):
        yield from _defining_modules(f"{module}.{inner.name}")


@cache
def _imports(module: str) -> list[tuple[str, str]]:
    """Each (name bound, import path) in a module, late imports included."""
    file = _file(module)
    if file is None or file.suffix != ".py":
        return []
    if file.with_suffix(".pyi").exists():  # a lazy package lists its imports there
        file = file.with_suffix(".pyi")
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    found = []
    try:
        for node in _statements(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found += [(alias.asname or alias.name, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                found += [(a.asname or a.name, f"{base}.{a.name}") for a in node.names]
    except (SyntaxError, ImportError):
        pass  # the job that imports this module will report it
    return found


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield child
            yield from _statements(child)
