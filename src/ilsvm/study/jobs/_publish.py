"""The last jobs of a study, which put its report in place and check that no cell failed."""

import shutil
from pathlib import Path

from ilsvm._util.files import Json, clear_stamps, read_json, remove, write_text
from ilsvm._util.folders import refreshed

from .._errors import StudyError

_FOR_THE_RULES = shutil.ignore_patterns("captions", "outcome.json", ".snakemake_timestamp")


def publish(spec: Json, page: str) -> None:
    """Tables and figures are copied once more, so that a later config knows which to remove."""
    drawn, folder = Path(spec["drawn"][0]), Path(page).parent
    had_paper = (folder / "paper.tex").exists()
    with refreshed(folder, "study") as new:
        shutil.copytree(
            drawn, new, ignore=_FOR_THE_RULES, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
    if had_paper and not (folder / "paper.tex").exists():
        remove(folder / "paper.pdf")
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
