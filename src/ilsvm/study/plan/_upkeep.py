"""What is done to `results/` around a run: locking, repairing, and marking an outdated report."""

import filecmp
import os
import re
from pathlib import Path

from filelock import FileLock, Timeout

from ilsvm._util.files import Json, read_json, remove, write_text

from .._errors import StudyError
from .._receipts import damaged_files, read_receipt, receipt_of
from ._jobs import CACHE
from ._plan import Plan, StudyPlan

_RESULTS = Path("results")
_OUTDATED = (
    "This report is out of date. A later run, with other code, data or settings, has not finished."
)
_BANNER = f'<p role="alert" style="background:#b00020;color:#fff;padding:1em">{_OUTDATED}</p>'
_held: list[FileLock] = []


def _lock() -> FileLock | None:
    """The lock, or None if another run has it. Unlike Snakemake's own, it dies with its process."""
    lock = FileLock(_RESULTS / ".lock", blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        return None
    except (OSError, NotImplementedError):
        pass  # some network file systems have no locks; every write is atomic all the same
    return lock


def take_lock() -> None:
    """Hold the lock until this process ends, and sweep up after a run that was killed."""
    if (lock := _lock()) is None:
        raise StudyError("Another run is working in this folder. Wait for it, or stop it.")
    _held.append(lock)
    for pattern in ("*/.partial-*", "cache/reports/*/.partial-*") if lock.is_locked else ():
        for partial in _RESULTS.glob(pattern):
            remove(partial)


def repair(study: StudyPlan, retry: bool) -> list[str]:
    """Make each job run again that has damaged files or, with `retry`, failed cells.

    Its sound fits stay cached. Returns the damaged files.
    """
    if not Path(CACHE).is_dir() or (lock := _lock()) is None:
        return []
    found: list[str] = []
    try:
        for job in study.jobs.values():
            if job.stage != "check" and Path(job.output).exists():
                found += (damaged := damaged_files(job.output))
                has_runs = job.stage in ("tune", "fit", "sweep")
                if damaged or (retry and has_runs and read_json(job.output)["failed"]):
                    remove(Path(job.output))
                    remove(Path(receipt_of(job.output)))
        # A table that another config wrote may be newer than the one that this config drew.
        for drawn in Path(study.draw.output).rglob("*.*"):
            shown = _RESULTS / study.name / drawn.relative_to(study.draw.output)
            if shown.is_file() and not filecmp.cmp(drawn, shown, shallow=False):
                os.utime(shown, (1, 1))  # Snakemake takes a time of 0 for none
    finally:
        lock.release()
    return list(dict.fromkeys(found))


def mark_outdated(page: str) -> None:
    """Say so in the old report until the new one replaces it, since the run may not get there."""
    if Path(page).exists():
        write_text(Path(page).with_name("OUTDATED.txt"), _OUTDATED + "\n")
        text = Path(page).read_text(encoding="utf-8", errors="replace").replace(_BANNER, "")
        write_text(page, re.sub("<body[^>]*>", lambda tag: tag[0] + _BANNER, text, count=1))


def cache_usage(plan: Plan) -> Json:
    """The cached files that the plan uses, and the folders that unfinished studies may use."""
    used, pending = set(), set()
    for name in [*plan.config.studies, *(f"reference/{name}" for name in plan.recorded)]:
        for job in plan.study(name).jobs.values():
            listed = read_receipt(job.output)
            used |= {job.output, receipt_of(job.output), *(listed or [])}
            used.add(f"{job.output}/.snakemake_timestamp")
            # Which fits such a job will reuse is known only once it runs.
            is_fit = job.stage in ("tune", "fit", "sweep")
            if is_fit and listed is None and (_RESULTS / name).is_dir():
                pending |= {f"{CACHE}/{job.spec['dataset']}/{m}" for m in job.spec["methods"]}
    return {"folder": CACHE, "used": sorted(used), "pending": sorted(pending)}
