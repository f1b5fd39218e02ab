"""`ilsvm init`: a folder in which snakemake runs, outside any checkout."""

import argparse
import math
import random
import shlex
from importlib.util import find_spec
from pathlib import Path

from ilsvm._util.files import write_text
from ilsvm.study import WORKFLOW

from ._messages import say

_TEMPLATES = Path(__file__).with_name("new-study")


def run(arguments: argparse.Namespace) -> None:
    folder: Path = arguments.folder
    files = {Path("config.yaml"): (_TEMPLATES / "config.yaml").read_text("utf-8")}
    make_folder(folder, files | (_example() if arguments.example else {}))
    say(f"{folder} is ready. Next: cd {shlex.quote(str(folder))} && snakemake --cores 2")
    if find_spec("snakemake") is None:
        say("snakemake is missing: install ilsvm with its `workflow` extra first.")


def make_folder(folder: Path, files: dict[Path, str]) -> None:
    """Write the Snakefile, the profiles and these files. None that is there is replaced."""
    files = {Path("Snakefile"): (_TEMPLATES / "Snakefile").read_text("utf-8")} | files
    for profile in sorted((WORKFLOW.parent / "profiles").rglob("*")):
        if profile.is_file():
            files[profile.relative_to(WORKFLOW.parent)] = profile.read_text(encoding="utf-8")
    for name, text in files.items():
        if not (folder / name).exists():
            write_text(folder / name, text)
        elif (folder / name).read_bytes() != text.encode():
            say(f"Kept your {folder / name}. Delete it and run this again for a fresh one.")


def _example() -> dict[Path, str]:
    """Made-up patients of four sites, and five of a new one, with a category and some gaps."""
    rng = random.Random(0)
    site_effects = {"north": -1.0, "east": -0.3, "south": 0.3, "west": 1.0}
    drug_effects = {"placebo": -1.5, "low dose": 0.0, "high dose": 1.5}
    rows = [["patient", "site", "age", "weight", "marker", "treatment", "outcome"]]
    for number in range(1, 211):
        site, drug = rng.choice(list(site_effects)), rng.choice(list(drug_effects))
        site = site if number <= 205 else "harbour"
        age, weight, marker = rng.gauss(55, 12), rng.gauss(75, 10), rng.gauss(3, 1)
        level = site_effects.get(site, 0.0)
        logit = level + drug_effects[drug] + (55 - age) / 10 + 2 * (marker - 3)
        outcome = "yes" if rng.random() < 1 / (1 + math.exp(-logit)) else "no"
        weighed = f"{weight:.1f}" if rng.random() > 0.05 else ""
        rows.append([f"P{number:03}", site, f"{age:.0f}", weighed, f"{marker:.2f}", drug, outcome])
    header, *unknown = (row[:-1] for row in rows[:1] + rows[201:])
    tables = {
        "clinics": rows[:201],
        "new-patients": [header, *unknown[:5]],
        "new-site": [header, *unknown[5:]],
    }
    return {
        Path("data", f"{name}.csv"): "".join(",".join(row) + "\n" for row in table)
        for name, table in tables.items()
    }
