"""The last job of a study, which checks that no cell failed."""

import json
from pathlib import Path

import xarray as xr

from ilsvm._util.files import Json, clear_stamps, write_text

from ._cube_file import read_cube
from ._errors import StudyError


def check(spec: Json, stamp: str) -> None:
    """Fail while any cell has; otherwise leave the text that the run ends with."""
    study = spec["study"]
    clear_stamps(stamp)
    summary = Path(spec["summary"]).read_text(encoding="utf-8").partition("\n")[2].rstrip()
    summary += f"\n\nReport: results/{study}/report.html"
    summary += f"\nTables, figures, cubes, predictions and models: results/{study}/"
    failures = []
    for dataset, path in spec["cubes"].items():
        cube, sweeps = read_cube(path)
        summary += "".join(f"\nWarning, on {dataset}: {text}" for text in _warnings(cube))
        failures += _failures(dataset, cube, sweeps)
    if failures:
        retry = "To retry them, add to the same command: --config retry=true"
        raise StudyError("\n".join([summary, "", "These cells failed:", *failures, retry]))
    if study == "quick":
        summary += "\nThe full study: snakemake --cores 2 paper"
    write_text(stamp, summary)


def _warnings(cube: xr.Dataset) -> list[str]:
    study = json.loads(cube.attrs["study"])
    flattened = [
        f"the metric {name} was given the matrix's entries as one list. To say what it should get, "
        "set its `over` to entries, matrix or tasks."
        for name in study["metric_notes"]
    ]
    raised = [f"the metric {name} raised {error}" for name, error in study["metric_errors"].items()]
    return [*json.loads(cube.attrs["dataset"])["doubts"], *flattened, *raised]


def _failures(dataset: str, cube: xr.Dataset, sweeps: dict[str, xr.Dataset]) -> list[str]:
    lines = []
    for place, part in [("", cube), *((f", sweep {name}", s) for name, s in sweeps.items())]:
        for method in part.method.values:
            cells = part.sel({"method": method})
            if len(errors := cells.message.values[cells.status.values == "failed"]):
                lines.append(f"  {method} on {dataset}{place}, {len(errors)} run(s): {errors[0]}")
    return lines
