"""A digest of a method's own code, which says whether its recorded results still hold.

The cache's digest in `_code.py` covers everything that a job runs. This one has to outlive edits
elsewhere, so it covers only the modules that the method imports, without comments and docstrings.
"""

import ast
from collections.abc import Iterable, Iterator
from functools import cache

from ilsvm._util.digests import digest, sha256

from . import _code

_MODELS = tuple(f"ilsvm.{name}." for name in _code._MODEL_PACKAGES if name != "_util")


def model_digest(paths: Iterable[str]) -> str:
    """For the classes at these import paths. Libraries do not count: a reader may lack them."""
    pending = sorted(paths)
    modules = {source for source in _code.find_code(pending)["sources"] if not _is_ours(source)}
    pending += [target for module in modules for _, target in _code._imports(module)]
    while pending:
        if not _is_ours(path := pending.pop()):
            continue
        for module in _code.defining_modules(path):
            if module.startswith(_MODELS) and module not in modules:
                modules.add(module)
                pending += [target for _, target in _code._imports(module)]
    return digest(sorted(map(_module_digest, modules)))


def _is_ours(path: str) -> bool:
    return path.partition(".")[0] == "ilsvm"


@cache
def _module_digest(module: str) -> str:
    file = _code._file(module)
    if file is None:
        return ""
    try:
        return digest([*_words(ast.parse(file.read_bytes()))])
    except (SyntaxError, ValueError):  # compiled, or broken
        return sha256(file)


def _words(node: object) -> Iterator[str]:
    """Unlike `ast.dump`, the same in each version of Python, which adds fields that are empty."""
    if isinstance(node, list):
        for item in node:
            yield from _words(item)
    elif not isinstance(node, ast.AST):
        yield repr(node)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        yield type(node).__name__
        for name, value in ast.iter_fields(node):
            if value is not None and value != []:
                yield name
                yield from _words(value)
        yield ")"
