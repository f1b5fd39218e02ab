"""The last jobs of a study: its report, and the check that no cell failed."""

import json
import shutil
import tempfile
from pathlib import Path

import xarray as xr
import yaml

from ilsvm._util.files import Json, clear_stamps, read_json, remove, write_text
from ilsvm.study import StudyError, read_cube, users_files

from ._build import build_report
from ._reference import build_reference


def report(spec: Json, stamp: str) -> None:
    folder = Path(stamp).parent
    clear_stamps(stamp)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        draft = Path(scratch)
        for name in ("cubes", "pictures", "tables", "figures", "sources"):
            (draft / name).mkdir()
        for dataset, cube in spec["cubes"].items():
            shutil.copyfile(cube, draft / "cubes" / f"{dataset}.nc")
        for listing in spec["pictures"]:
            for picture in read_json(listing)["files"]:
                shutil.copy(picture, draft / "pictures")
        _keep_provenance(spec, draft)
        table = build_report(draft / "cubes", draft)
        for made in sorted(draft.iterdir()):
            remove(folder / made.name)
            made.rename(folder / made.name)
    remove(folder / "OUTDATED.txt")
    write_text(stamp, table)


def _keep_provenance(spec: Json, folder: Path) -> None:
    for name, source in users_files(spec["imports"]).items():
        (folder / "sources" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / "sources" / name)
    methods = {}
    for dataset, path in spec["cubes"].items():
        definitions = read_cube(path)[0].definition.to_series()
        methods[dataset] = {name: json.loads(text) for name, text in definitions.items()}
    text = yaml.safe_dump(
        spec["config"] | {"methods": methods}, sort_keys=False, allow_unicode=True
    )
    write_text(folder / "resolved-config.yaml", text)


def check(spec: Json, stamp: str) -> None:
    """Fail while any cell has; otherwise leave the text that the run ends with."""
    study = spec["study"]
    clear_stamps(stamp)
    summary = Path(spec["summary"]).read_text(encoding="utf-8").rstrip()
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


def redraw(spec: Json) -> None:
    build_reference(Path(spec["folder"]), Path("results/reference"))
    print("Redrawn from the reference cubes: results/reference/")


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
