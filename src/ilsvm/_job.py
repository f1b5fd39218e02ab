"""One job of the workflow: `python -m ilsvm._job STAGE [OUTPUT...] <SPEC`. Only rules call it."""

import json
import os
import sys
from pkgutil import resolve_name

from ilsvm.study import StudyError, is_current, write_receipt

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
    "check": "report._publish.check",
    "record": "study._reference.record",
    "reference": "report._publish.redraw",
}


def main(stage: str, argument: str, *outputs: str) -> None:
    # Threaded BLAS sums in another order, which would tie results to the core count.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    os.environ["MPLBACKEND"] = "agg"

    from ilsvm.datasets import DataError

    spec = json.loads(argument)
    if "code" in spec and not is_current(spec["code"]):
        sys.exit("The code of this job changed after the run was planned. Run again.")
    try:
        # A job returns the files that its outputs refer to.
        files = resolve_name(f"ilsvm.{_STAGES[stage]}")(spec, *outputs)
    except (DataError, StudyError) as error:
        sys.exit(str(error))
    if outputs and stage not in ("report", "check"):
        write_receipt(outputs[0], [*outputs, *(files or [])])


if __name__ == "__main__":
    main(sys.argv[1], sys.stdin.read(), *sys.argv[2:])
