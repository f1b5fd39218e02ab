"""What is done to `results/` around a run: locking, repairing, and marking an outdated report."""

import re
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from ilsvm._util.files import Json, clear_stamps, read_json, remove, write_text

from .._errors import StudyError
from .._receipts import damaged_files, read_receipt, receipt_of
from ._jobs import CACHE, OUTPUTS, Job
from ._plan import Plan, report_files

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
    for partial in _RESULTS.glob("*/.partial-*") if lock.is_locked else ():
        remove(partial)


def repair(jobs: Iterable[Job], retry: bool) -> list[str]:
    """Make each job run again that has damaged files or, with `retry`, failed cells.

    Its sound fits stay cached. Returns the damaged files. A report of another plan is redrawn.
    """
    if not Path(CACHE).is_dir() or (lock := _lock()) is None:
        return []
    found: list[str] = []
    try:
        for job in jobs:
            first = job.outputs[0]
            if job.stage == "report" and not _holds(first, job.spec["key"]):
                Path(first).unlink(missing_ok=True)
            elif job.has_receipt and Path(first).exists():
                found += (damaged := damaged_files(first))
                if damaged or (
                    retry and first.endswith(".json") and read_json(first).get("failed")
                ):
                    for path in (*job.outputs, receipt_of(first)):
                        Path(path).unlink(missing_ok=True)
    finally:
        lock.release()
    return list(dict.fromkeys(found))


def _holds(stamp: str, key: str) -> bool:
    return Path(stamp).exists() and Path(stamp).read_bytes().startswith(key.encode())


def mark_outdated(study: str) -> None:
    """Say so in the old report until the new one replaces it, since the run may not get there."""
    clear_stamps(OUTPUTS["report"].format(study=study))
    page = Path(report_files(study)["page"])
    if page.exists():
        write_text(page.with_name("OUTDATED.txt"), _OUTDATED + "\n")
        text = page.read_text(encoding="utf-8", errors="replace").replace(_BANNER, "")
        write_text(page, re.sub("<body[^>]*>", lambda tag: tag[0] + _BANNER, text, count=1))


def cache_usage(plan: Plan) -> Json:
    """The cached files that the plan uses, and the folders that unfinished studies may use."""
    used, pending = set(), set()
    for study in plan.studies.values():
        for job in study.jobs.values():
            listed = read_receipt(job.outputs[0])
            used |= {*job.outputs, receipt_of(job.outputs[0]), *(listed or [])}
            # Which fits such a job will reuse is known only once it runs.
            is_fit = job.stage in ("tune", "fit", "sweep")
            if is_fit and listed is None and (_RESULTS / study.name).is_dir():
                pending.add(Path(job.output).parent.as_posix())
    return {"folder": CACHE, "used": sorted(used), "pending": sorted(pending)}
