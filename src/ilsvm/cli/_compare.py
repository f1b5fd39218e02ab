"""`ilsvm compare`: write a study of one file, run it, and say who won."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from tqdm import tqdm

from ilsvm._util.digests import digest
from ilsvm._util.files import write_text
from ilsvm.datasets import Dataset, make_folds, some

from ._files import read_training_file, yes_no_targets
from ._init import make_folder
from ._messages import aligned, say
from ._parser import dataset_options
from ._schemes import Scheme, schemes_of
from ._scores import chosen_metric, unit, with_margin, worth

_STUDY = "comparison"
_HEADER = """\
# Written by `ilsvm compare` ({digest}). Add methods, datasets or splits as
# docs/config.md describes, and run `snakemake --cores 2` here. Finished fits are kept.
"""
_STAMP = re.compile(r"\A.*\((\w+)\).*\n.*\n")


def run(arguments: argparse.Namespace) -> None:
    started = time.monotonic()
    if find_spec("snakemake") is None:
        raise ValueError('compare needs the `workflow` extra: pip install ".[workflow]".')
    from ilsvm.report import read_places

    dataset = read_training_file(arguments)
    if labels := yes_no_targets(dataset):
        raise ValueError(
            "compare ranks methods by one metric, and none suits both numbers and the yes/no "
            f"target(s) {some(labels)}. Compare each kind apart. `ilsvm fit` takes them together."
        )
    folder: Path = arguments.output or Path(f"{arguments.file.stem}-comparison")
    metric = chosen_metric(arguments.select_by, dataset)
    schemes = {_entry_name(arguments, scheme): scheme for scheme in schemes_of(dataset)}
    for scheme in schemes.values():  # to fail early
        make_folds(scheme.dataset, dataset.labeled.nonzero()[0], arguments.folds, 0)
    _write_config(folder / "config.yaml", _config(arguments, dataset, schemes, folder, metric))
    make_folder(folder, {})
    results = folder / "results" / _STUDY
    finished = _run_workflow(folder, arguments.cores, results / "report.html")

    rankings = {name: read_places(results / "cubes" / f"{name}.nc") for name in schemes}
    for name in sorted(rankings, key=lambda name: worth(metric, rankings[name][0].score)):
        how = "stretches of time" if schemes[name].name == "later" else "folds"
        print(f"{schemes[name].label}: {metric} ({unit(metric, dataset)})", end=" ")
        print(f"on {arguments.folds} held-out {how}, with 95% error bars:")
        print(*_table(rankings[name]), _verdict(rankings[name]), sep="\n")
    if absent := [name for name in ("lightgbm", "catboost", "gpboost") if not find_spec(name)]:
        say(f'For more rivals ({", ".join(absent)}): pip install ".[rivals]"')
    say(f"Took {time.monotonic() - started:.0f} s. The report is {results / 'report.html'}.")
    say(f"To extend the study, edit {folder / 'config.yaml'}.")
    if not finished:
        raise ValueError(f"Not every method has a result. See {folder / 'logs' / 'compare.log'}.")


def _entry_name(arguments: argparse.Namespace, scheme: Scheme) -> str:
    """With a prefix, so that it replaces no built-in dataset."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", arguments.file.stem).strip("-")[:50] or "table"
    return f"my-{name}" + f"-{scheme.name}" * (scheme.name != "rows")


def _entry(arguments: argparse.Namespace, scheme: Scheme, folder: Path) -> dict:
    """The file, read as the command read it, and split in one way."""
    dataset = scheme.dataset
    options = dataset_options(arguments) | {"kind": dataset.subkind or dataset.kind}
    options |= {"weight_type": arguments.weight_type, "group": None, "time": None}
    split = {"folds": arguments.folds, "seed": arguments.seed}
    if scheme.name == "groups":
        options["group"] = scheme.column
    elif dataset.group_name not in (None, *dataset.feature_names, dataset.task_name):
        options["ignore"] = [*(arguments.ignore or []), dataset.group_name]
    if scheme.name == "later":  # the stretches take up the later half
        options["time"], share = scheme.column, round(1 - 0.5 ** (1 / arguments.folds), 3)
        split = {"repeats": arguments.folds, "test_fraction": share}
    path = os.path.join(".", os.path.relpath(arguments.file.resolve(), folder.resolve()))
    given = {key: value for key, value in options.items() if value not in (None, [], {})}
    title = f"{arguments.file.name}, {scheme.label}"
    return {"train": path, **given, "title": title, "split": split}


def _config(
    arguments: argparse.Namespace,
    dataset: Dataset,
    schemes: dict[str, Scheme],
    folder: Path,
    metric: str,
) -> dict:
    study = {
        "title": f"Methods compared on {arguments.file.name}",
        "datasets": list(schemes),
        "methods": list(dict.fromkeys(arguments.methods or _methods(dataset))),
        "folds": 3,
        "search": "frugal",
        "select_by": {dataset.subkind or dataset.kind: metric},
    }
    if arguments.kind == "gamma":
        study["variants"] = {"kernel-ilsvm": {"settings": {"loss": "gamma"}}}
    elif metric.startswith("f1") and dataset.kind == "labels":
        study["variants"] = {"kernel-ilsvm": {"settings": {"decision": "f1"}}}
    entries = {name: _entry(arguments, scheme, folder) for name, scheme in schemes.items()}
    return {"default_study": _STUDY, "datasets": entries, "studies": {_STUDY: study}}


def _methods(dataset: Dataset) -> list[str]:
    """The workflow skips those that are not installed, or that do not suit the data."""
    paper = "ilsvm" if dataset.kind == "classes" else "mt-ilsvm"
    grouped = ["mixed-effects", "gpboost"] * (dataset.task is not None)
    trees = ["lightgbm", "catboost-default"] if find_spec("lightgbm") else ["extra-trees"]
    return ["kernel-ilsvm", paper, "linear", *trees, *grouped, "constant"]


def _write_config(path: Path, config: dict) -> None:
    if path.exists():
        old = path.read_text("utf-8", "replace")
        if not ((stamp := _STAMP.match(old)) and stamp[1] == digest(old[stamp.end() :])):
            raise ValueError(
                f"{path} holds your own settings. Run them with `cd {shlex.quote(str(path.parent))}"
                " && snakemake --cores 2`, or name another folder with --output."
            )
    plain = json.loads(json.dumps(config))  # YAML would write a shared list as an alias
    text = yaml.safe_dump(plain, sort_keys=False, default_flow_style=None, allow_unicode=True)
    write_text(path, _HEADER.format(digest=digest(text)) + text)


def _run_workflow(folder: Path, cores: int | None, report: Path) -> bool:
    """Whether every job succeeded. Raises if there is no fresh report."""
    log = folder / "logs" / "compare.log"
    log.parent.mkdir(exist_ok=True)
    say(f"Running the study. Its progress is in {log}.")
    command = [sys.executable, "-m", "snakemake", "--cores", str(cores or "all")]
    report.unlink(missing_ok=True)  # so that an earlier run's results cannot pass for this one's
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        log.open("wb", buffering=0) as stream,
        tqdm(unit="job", leave=False, disable=None) as bar,
        subprocess.Popen(command, cwd=folder, **pipes) as snakemake,
    ):
        for line in snakemake.stdout or ():
            stream.write(line)
            if steps := re.match(rb"(\d+) of (\d+) steps", line):
                bar.total = int(steps[2])
                bar.update(int(steps[1]) - bar.n)
    if not report.exists():
        last = log.read_text("utf-8", "replace").strip().splitlines()[-12:]
        raise ValueError("\n  ".join([f"The study failed. {log} ends:", *last]))
    return snakemake.returncode == 0


def _table(places: list[Any]) -> list[str]:
    scored = [place for place in places if not place.problem]
    rows = [["Method", "Score", "Behind the first", "CPU seconds"]]
    size = min((place.margin for place in scored if place.margin > 0), default=0.0)
    for i, place in enumerate(scored):
        gap = with_margin(place.behind, place.behind_margin, size) if i else ""
        score = with_margin(place.score, place.margin, size)
        rows.append([place.label, score, gap, f"{place.seconds:.1f}"])
    lines = [f"  {line}" for line in aligned(rows)]
    return lines + [f"  {p.label} has no score: {p.problem}" for p in places if p.problem]


def _verdict(places: list[Any]) -> str:
    scored = [place for place in places if not place.problem]
    if len(scored) < 2:
        return "Fewer than two methods have a score, so none leads."
    first, *rest = scored
    if close := [place.label for place in rest if not place.behind > place.behind_margin]:
        return f"{first.label} is first, but its lead over {', '.join(close)} may be chance."
    return f"{first.label} leads every other method by more than chance would give."
