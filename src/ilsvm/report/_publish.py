"""The last jobs of a study: its report, and the check that no cell failed."""

import shutil
import tempfile
from pathlib import Path

from ilsvm._util.files import Json, clear_stamps, read_json, remove, write_text
from ilsvm.study import StudyError, read_cube

from ._build import build_report
from ._reference import build_reference


def report(spec: Json, stamp: str) -> None:
    folder = Path(stamp).parent
    clear_stamps(stamp)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        draft = Path(scratch)
        for name in ("cubes", "pictures", "tables", "figures"):
            (draft / name).mkdir()
        for dataset, cube in spec["cubes"].items():
            shutil.copyfile(cube, draft / "cubes" / f"{dataset}.nc")
        for listing in spec["pictures"]:
            for picture in read_json(listing)["files"]:
                shutil.copy(picture, draft / "pictures")
        table = build_report(draft / "cubes", draft)
        for made in sorted(draft.iterdir()):
            remove(folder / made.name)
            made.rename(folder / made.name)
    write_text(stamp, table)


def check(spec: Json, stamp: str) -> None:
    """Fail while any cell has; otherwise leave the text that the run ends with."""
    study = spec["study"]
    clear_stamps(stamp)
    summary = Path(spec["summary"]).read_text(encoding="utf-8").rstrip()
    summary += f"\n\nReport: results/{study}/report.html"
    summary += f"\nTables, figures, cubes, predictions and models: results/{study}/"
    failures = [
        line for dataset, path in spec["cubes"].items() for line in _failures(dataset, path)
    ]
    if failures:
        retry = "To retry them, add to the same command: --config retry=true"
        raise StudyError("\n".join([summary, "", "These cells failed:", *failures, retry]))
    if study == "quick":
        summary += "\nThe full study: snakemake --cores 2 paper"
    write_text(stamp, summary)


def redraw(spec: Json) -> None:
    build_reference(Path(spec["folder"]), Path("results/reference"))
    print("Redrawn from the reference cubes: results/reference/")


def _failures(dataset: str, path: str) -> list[str]:
    cube, sweeps = read_cube(path)
    lines = []
    for place, part in [("", cube), *((f", sweep {name}", s) for name, s in sweeps.items())]:
        for method in part.method.values:
            cells = part.sel({"method": method})
            if len(errors := cells.message.values[cells.status.values == "failed"]):
                lines.append(f"  {method} on {dataset}{place}, {len(errors)} run(s): {errors[0]}")
    return lines
