"""A digest of the code behind a job, found by reading imports and running none.

ilsvm is hashed a whole folder at a time, and a user's code a module at a time.
"""

import ast
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from pkgutil import iter_modules

from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json

# These read, store or show. No fit depends on them, though a model may import them to be saved.
_NOT_MODELS = {"datasets", "storage", "explain", "plots", "study", "report", "cli"}
# Libraries under every fit, and their distributions.
_BASE = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn"}
_OTHER_DISTRIBUTIONS = {"yaml": "PyYAML", "PIL": "pillow", "dateutil": "python-dateutil"}
_ENVIRONMENT = "ILSVM_ENVIRONMENT"
RIVALS_EXTRA = ("lightgbm", "catboost", "gpboost")
"""Optional libraries, which count only for the methods that require them."""


def use_environment(file: str | Path) -> None:
    """Jobs will run in the conda environment of this file, which then stands for the libraries."""
    os.environ[_ENVIRONMENT] = sha256(file)


def find_code(paths: Iterable[str] = (), sources: Iterable[str] = ()) -> Json:
    """The `sources`, and the sources and libraries that the import paths reach."""
    return _find_code(frozenset(paths), frozenset(sources))


@cache
def _find_code(paths: frozenset[str], sources: frozenset[str]) -> Json:
    reached, libraries = _reach(paths)
    code: Json = {"sources": sorted({*reached, *sources}), "versions": libraries}
    return code | {"digest": digest([_hash(source) for source in code["sources"]], libraries)}


def is_current(code: Json) -> bool:
    """Whether this process would run the code that `find_code` saw."""
    libraries = {name: _version(name) for name in code["versions"]}
    return code["digest"] == digest([_hash(source) for source in code["sources"]], libraries)


def is_installed(module: str) -> bool:
    return _spec(module) is not None or (module in RIVALS_EXTRA and _ENVIRONMENT in os.environ)


def users_files(paths: Iterable[str]) -> dict[str, str]:
    """The source files outside ilsvm and the installed libraries, by their path in a package."""
    found = {}
    for module in sorted(_reach(frozenset(paths))[0]):
        if not _is_ours(module) and not _is_library(_top(module)) and (file := _file(module)):
            depth = module.count(".") + 1 + _is_package(module)
            found["/".join(file.parts[-depth:])] = str(file)
    return found


def defining_modules(path: str) -> Iterator[str]:
    """The modules that define `path`, looking through ilsvm's re-exports."""
    module, name = path, ""
    while module and _spec(module) is None:
        module, _, name = module.rpartition(".")
    if not module:
        return
    if not _is_ours(module) or not _is_package(module):
        yield module
        return
    for bound, target in _imports(module):
        if bound == name and target != path:
            yield from defining_modules(target)
            return
    # Nothing says where the name comes from, so it may depend on any part of the package.
    if name != "__version__":
        for inner in _modules_in(module):
            yield from defining_modules(inner)


@cache
def _reach(paths: frozenset[str]) -> tuple[set[str], dict[str, str]]:
    sources: set[str] = set()
    libraries = set(_BASE)
    pending, seen = list(paths), set()
    while pending:
        path = pending.pop()
        top = _top(path)
        if path in seen or top in sys.stdlib_module_names:
            continue
        seen.add(path)
        if _is_library(top):
            libraries.add(top)
            # A user's installed package can change while its version stays the same.
            if top in (*_BASE, *RIVALS_EXTRA) or top not in map(_top, paths):
                continue
        for module in defining_modules(path):
            for source in _sources_of(module):
                if source not in sources:
                    sources.add(source)
                    pending += _followed(source)
    names = sorted(map(_distribution, libraries))
    return sources, {name: _version(name) for name in names}


def _sources_of(module: str) -> list[str]:
    parts = module.split(".")
    if _is_ours(module):
        return [".".join(parts[:-1]) if len(parts) > 2 else module]
    # Importing a module runs the `__init__` of each package around it.
    return [".".join(parts[: end + 1]) for end in range(len(parts))]


def _followed(source: str) -> list[str]:
    if not _is_ours(source):
        top = _top(source)
        targets = [target for _, target in _imports(source)]
        return [target for target in targets if not _is_library(top) or _top(target) == top]
    modules = [m for m in _modules_in(source) if not _is_package(m)] or [source]
    targets = [target for module in modules for _, target in _imports(module) if target != "ilsvm"]
    apart = [f"ilsvm.{name}" for name in _NOT_MODELS - {source.split(".")[1]}] + [*RIVALS_EXTRA]
    return [t for t in targets if not any(f"{t}.".startswith(f"{name}.") for name in apart)]


@cache
def _hash(source: str) -> Json:
    file = _file(source)
    if file is None:
        return {}
    files = file.parent.iterdir() if _is_ours(source) and _is_package(source) else [file]
    return {
        f"{source}/{path.name}": sha256(path)
        for path in files
        if path.is_file() and path.name[0] not in ".#" and path.name[-1] != "~"
    }


def _top(path: str) -> str:
    return path.partition(".")[0]


def _is_ours(path: str) -> bool:
    return _top(path) == "ilsvm"


@cache
def _spec(module: str) -> ModuleSpec | None:
    parent, _, name = module.rpartition(".")
    if not parent:
        # Jobs run as `python -m`, which looks in the working directory first.
        local = PathFinder.find_spec(name, [str(Path.cwd())])
        return local if local and local.origin else find_spec(name) or local
    return PathFinder.find_spec(name, _folders(parent)) if _is_package(parent) else None


def _folders(module: str) -> list[str]:
    spec = _spec(module)
    if spec is None or spec.submodule_search_locations is None:
        return []
    if spec.origin or "." not in module:
        return list(spec.submodule_search_locations)
    # A nested namespace package would look for its folders on sys.path.
    parent, _, name = module.rpartition(".")
    return [str(Path(folder, name)) for folder in _folders(parent)]


def _is_package(module: str) -> bool:
    return bool(_folders(module))


def _modules_in(package: str) -> list[str]:
    return [f"{package}.{inner.name}" for inner in iter_modules(_folders(package))]


def _file(module: str) -> Path | None:
    spec = _spec(module)
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


@cache
def _is_library(top: str) -> bool:
    spec = _spec(top)
    if top == "ilsvm" or spec is None:
        return False
    places = [spec.origin] if spec.origin else _folders(top)
    return any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)


@cache
def _distribution(top: str) -> str:
    # Searching all distributions takes seconds.
    name = (_BASE | _OTHER_DISTRIBUTIONS).get(top, top)
    return name if installed_version(name) != "unknown" else _distributions().get(top, [top])[0]


_distributions = cache(metadata.packages_distributions)


def _version(distribution: str) -> str:
    return os.environ.get(_ENVIRONMENT) or installed_version(distribution)


@cache
def installed_version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "unknown"


@cache
def _imports(module: str) -> list[tuple[str, str]]:
    """Each (name bound, import path) in a module, late imports included."""
    file = _file(module)
    if file is None or file.suffix != ".py":
        return []
    # A lazy package lists its names in a stub.
    files = [file, *file.parent.glob("__init__.pyi")] if _is_package(module) else [file]
    package = module if _is_package(module) else module.rpartition(".")[0]
    found = []
    try:
        for node in (node for path in files for node in _statements(ast.parse(path.read_bytes()))):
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
