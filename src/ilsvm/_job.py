"""One job of the workflow. Only its rules call this.

    python -m ilsvm._job STAGE --output FILE... --NAME FILE... <SETTINGS

Each line of the standard input is a JSON object with one of the rule's `params`. The stage gets
them in one dictionary, with each named list of files.
"""

import json
import os
import sys
import threading
import time
from pkgutil import resolve_name

from ilsvm import study
from ilsvm._util.files import Json

# Each is imported only when it runs: importing takes longer than many jobs do.
_STAGES = {
    "download": "study.jobs._data.download",
    "read": "study.jobs._data.read",
    "split": "study.jobs._data.split",
    "tune": "study.jobs._tune.tune",
    "fit": "study.jobs._fit.fit",
    "cube": "study.jobs._cube.make_cube",
    "pictures": "study.jobs._pictures.draw",
    "export": "study.jobs._export.export",
    "draw": "report._build.draw",
    "report": "study.jobs._publish.publish",
    "check": "study.jobs._publish.check",
    "cache": "study.jobs._prune.prune",
    "record": "study._reference.record",
    "pages": "report._pages.write_pages",
}


def main(stage: str, spec: Json, *outputs: str) -> None:
    # Threaded BLAS sums in another order, which would tie results to the core count.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    os.environ["MPLBACKEND"] = "agg"
    from ilsvm.datasets import DataError

    if "code" in spec and not study.is_current(spec["code"]):
        sys.exit("The code of this job changed after the run was planned. Run again.")
    try:
        # A job returns the files that its outputs refer to.
        files = resolve_name(f"ilsvm.{_STAGES[stage]}")(spec, *outputs)
    except (DataError, study.StudyError) as error:
        sys.exit(str(error))
    if outputs and stage not in ("report", "check"):
        study.write_receipt(outputs[0], [*filter(os.path.isfile, outputs), *(files or [])])


def _named_files(arguments: list[str]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for argument in arguments:
        if argument.startswith("--"):
            files[argument[2:]] = current = []
        else:
            current.append(argument)
    return files


def _end_with(parent: int) -> None:
    """Snakemake cannot stop its jobs when it is killed outright."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    files = _named_files(sys.argv[2:])
    outputs = files.pop("output", [])
    lines = filter(str.strip, sys.stdin)
    settings = {key: value for line in lines for key, value in json.loads(line).items()}
    main(sys.argv[1], settings | files, *outputs)
    # Unloading the libraries would take a tenth of a small job's time.
    sys.stdout.flush()
    os._exit(0)
