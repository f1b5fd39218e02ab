"""The last jobs of a study, which put its report in place and check that no cell failed."""

import shutil
from pathlib import Path

from ilsvm._util.files import Json, atomic, clear_stamps, read_json, remove, write_text

from .._errors import StudyError

_FOLDERS = ("cubes", "pictures", "sources")
_FILES = ("resolved-config.yaml", "scores.csv", "paper.tex", "report.html")  # the page comes last


def publish(spec: Json, page: str) -> None:
    """The rules `table` and `figure` have copied theirs. Those of an earlier config must go."""
    drawn, folder = Path(spec["drawn"][0]), Path(page).parent
    for old in [*folder.glob("tables/*"), *folder.glob("figures/*"), *folder.glob("paper.tex")]:
        if not (drawn / old.relative_to(folder)).exists():
            remove(old)
    if not (drawn / "paper.tex").exists():
        remove(folder / "paper.pdf")
    for name in (*_FOLDERS, *_FILES):
        if (drawn / name).exists():
            with atomic(folder / name) as partial:
                (shutil.copytree if name in _FOLDERS else shutil.copy)(drawn / name, partial)
                partial.touch()
    remove(folder / "OUTDATED.txt")


def check(spec: Json, stamp: str) -> None:
    """Fail while any cell has; otherwise leave the text that the run ends with."""
    study, outcome = spec["study"], read_json(Path(spec["drawn"][0], "outcome.json"))
    clear_stamps(stamp)
    lines = [outcome["summary"].rstrip(), "", f"Report: results/{study}/report.html"]
    lines.append(f"Tables, figures, cubes, predictions and models: results/{study}/")
    lines += outcome["warnings"]
    if outcome["failures"]:
        retry = "To retry them, add to the same command: --config retry=true"
        lines += ["", "These cells failed:", *outcome["failures"], retry]
        raise StudyError("\n".join(lines))
    if study == "quick":
        lines.append("The paper's experiments: snakemake --cores 2 reproduce")
    write_text(stamp, "\n".join(lines))
