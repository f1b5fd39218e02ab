"""What the workflow costs besides fitting."""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ilsvm.study import read_cube

from .common import Row, Timing, compare

_QUICK_METHODS = "linear-svm,constant,stl,pooled-ridge"


def overhead() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.smk").write_text('rule all:\n  output: touch("done")\n', "utf-8")
        _timed(folder, "ilsvm init .")
        plan = _timed(folder, "snakemake quick --dry-run")
        bare = _timed(folder, "snakemake --snakefile bare.smk --dry-run")
        yield compare("Planning `quick`", plan, "Snakemake with one empty rule", bare)

        whole = _timed(folder, f"snakemake quick --cores 1 --config only_methods={_QUICK_METHODS}")
        cubes = [read_cube(path)[0] for path in Path(folder).glob("results/quick/cubes/*.nc")]
        fitting = sum(float(cube.score.sel(metric="total_seconds").sum()) for cube in cubes)
        yield compare(
            "Running `quick` with its simple methods",
            whole,
            "its tuning and fits",
            Timing(fitting, ""),
        )


def _timed(folder: str, command: str) -> Timing:
    """The CPU time of a module's command and of all the processes that it starts."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    arguments = [sys.executable, "-m", *command.split()]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return Timing(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, "")
