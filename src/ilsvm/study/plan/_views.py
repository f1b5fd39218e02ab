"""The part of a study that one table or figure needs."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from ilsvm._util.files import Json

from .._home import CONFIG
from ._config import Config, read_yaml


class View(NamedTuple):
    """None stands for all. A sweep is given by its name, or as DATASET:SETTING."""

    datasets: Collection[str] | None = None
    methods: Collection[str] | None = None
    sweeps: Collection[str] | None = None
    without: Collection[str] = ()

    def shows(self, dataset: str, name: str, sweep: Json) -> bool:
        setting = f"{layout()['same_data'].get(dataset, dataset)}:{sweep.get('setting')}"
        return self.sweeps is None or name in self.sweeps or setting in self.sweeps


@cache
def layout() -> Json:
    """How a report is laid out: config/tables.yaml."""
    return read_yaml(CONFIG / "tables.yaml")


def table_layouts(study: Json) -> Json:
    """The paper's tables and the study's own, each with the study's choices over the defaults."""
    built_in, own = layout()["tables"], study.get("tables", {})
    return {name: built_in.get(name, {}) | own.get(name, {}) for name in built_in | own}


def view_of(config: Config, study: Json, name: str) -> View:
    """For the table or figure of this name. One that spans the study needs all but its sweeps."""
    tables = table_layouts(study)
    swept = [layout()["swept"], layout()["under_2011"][layout()["swept"]]]
    if table := tables.get(name):
        datasets = table.get("datasets") and _with_copies(table["datasets"])
        if "sweep" in table:
            return View(
                datasets,
                table.get("methods", swept),
                [f"{dataset}:{table['sweep']}" for dataset in table["datasets"]],
            )
        if "methods" in table:
            return View(datasets, [*table["methods"], study.get("compare_with", "")], ())
        return View(datasets, None, (), layout()["left_out"])
    if panels := layout()["figures"].get(name, {}).get("panels"):
        sweeps = [f"{panel['dataset']}:{panel.get('setting')}" for panel in panels]
        return View(_with_copies([panel["dataset"] for panel in panels]), swept, sweeps)
    kind, _, rest = name.partition("-")
    if kind == "tasks" and rest in config.datasets:
        return View([rest], None, ())
    for sweep_name, sweep in study.get("sweeps", {}).items():
        if name in (f"sweep-{sweep_name}", *(f"sweep-{sweep_name}-{d}" for d in study["datasets"])):
            return View(sweep.get("datasets"), sweep["methods"], [sweep_name])
    return View(sweeps=None if name in layout()["need_sweeps"] else ())


def _with_copies(datasets: list[str]) -> list[str]:
    return datasets + [copy for copy, name in layout()["same_data"].items() if name in datasets]
