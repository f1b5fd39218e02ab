"""The job that shows the cache's size, and removes what no configured study uses."""

from collections import defaultdict
from pathlib import Path

from ilsvm._util.files import Json


def prune(spec: Json) -> None:
    folder, used, pending = Path(spec["folder"]), set(spec["used"]), set(spec["pending"])
    sizes: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    unused = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        reusable = path.parent.name in ("fits", "tunings") and path.parents[1].as_posix() in pending
        is_unused = path.as_posix() not in used and not reusable
        sizes[path.relative_to(folder).parts[0]][is_unused] += path.stat().st_size
        unused += [path] * is_unused
    total = [sum(size[part] for size in sizes.values()) for part in (0, 1)]
    print(f"{'In use, MB':>12}{'Unused, MB':>12}  {folder}/")
    for name, (kept, spare) in [*sizes.items(), ("in all", total)]:
        print(f"{kept / 1e6:12.1f}{spare / 1e6:12.1f}  {name}")
    print(f"Configured studies: {', '.join(spec['studies'])}")
    if not spec["prune"]:
        print(f"To remove the {len(unused)} unused file(s), add: --config prune=true")
        return
    for path in unused:
        path.unlink()
    for inner in sorted(folder.rglob("*"), reverse=True):
        if inner.is_dir() and not inner.is_symlink() and not any(inner.iterdir()):
            inner.rmdir()
    print(f"Removed {len(unused)} file(s).")
