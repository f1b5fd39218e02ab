"""One job of the workflow: `python -m ilsvm._job STAGE [OUTPUT...] <SPEC`. Only rules call it."""

import json
import os
import sys
from pkgutil import resolve_name

from ilsvm import study

_STAGES = {
    "download": "study.jobs._prepare.download",
    "prepare": "study.jobs._prepare.prepare",
    "tune": "study.jobs._tune.tune",
    "fit": "study.jobs._fit.fit",
    "cube": "study.jobs._cube.make_cube",
    "pictures": "study.jobs._pictures.draw",
    "export": "study.jobs._export.export",
    "cache": "study.jobs._prune.prune",
    "report": "report._publish.report",
    "check": "study._check.check",
    "record": "study._reference.record",
    "reference": "report._publish.redraw",
}


def _set_up_libraries() -> None:
    # Threaded BLAS sums in another order, which would tie results to the core count.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    os.environ["MPLBACKEND"] = "agg"


def main(stage: str, argument: str, *outputs: str) -> None:
    _set_up_libraries()
    from ilsvm.datasets import DataError

    spec = json.loads(argument)
    if "code" in spec and not study.is_current(spec["code"]):
        sys.exit("The code of this job changed after the run was planned. Run again.")
    try:
        # A job returns the files that its outputs refer to.
        files = resolve_name(f"ilsvm.{_STAGES[stage]}")(spec, *outputs)
    except (DataError, study.StudyError) as error:
        sys.exit(str(error))
    if outputs and stage not in ("report", "check"):
        study.write_receipt(outputs[0], [*outputs, *(files or [])])


if __name__ == "__main__":
    if sys.argv[1] == "launcher":
        _set_up_libraries()
        study.serve(int(sys.argv[2]), main)
    else:
        run = study.launch if study.LAUNCHER in os.environ else main
        sys.exit(run(sys.argv[1], sys.stdin.read(), *sys.argv[2:]))
