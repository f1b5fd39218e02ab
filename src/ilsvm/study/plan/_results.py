"""The jobs that turn fits into cubes, pictures and exported files."""

from collections.abc import Iterator

from ilsvm._util.files import Json

from .._code import find_code
from ._fits import Fits
from ._jobs import Job
from ._part import Part, selected
from ._recorded import method_version

_PICTURED = ("ilsvm", "mt-ilsvm")
_SCORING = ["ilsvm.study", "ilsvm.study.jobs", "ilsvm.study.fitting", "ilsvm.study.metrics"]


def cube_job(part: Part, planned: Fits) -> Job:
    methods: list[Json] = [
        {
            "name": name,
            "definitions": {
                kind: {key: value for key, value in method.items() if key != "resources"}
                for kind, method in part.definitions(name).items()
            },
            "versions": {kind: method_version(m) for kind, m in part.definitions(name).items()},
            "recorded": planned.recorded.sources.get(name),
            "fits": planned.fits(name),
            "tunings": planned.tunings(name) if planned.fits(name) else [],
        }
        for name in part.methods
    ]
    sweeps = dict(_sweeps(part, planned))
    spec = {
        "data": part.data,
        "dataset": _describe_dataset(part),
        "study": _describe_study(part),
        "select_by": part.select_by,
        "metrics": part.metrics,
        "splits": part.n_splits,
        "seeds": part.settings["seeds"],
        "methods": methods,
        "sweeps": sweeps,
        "code": find_code([metric["function"] for metric in part.metrics.values()], _SCORING),
    }
    inputs = [path for method in methods for path in method["tunings"] + method["fits"]]
    inputs += [p for sweep in sweeps.values() for paths in sweep["fits"].values() for p in paths]
    return part.add(Job("cube", {"dataset": part.name}, spec, [*part.data, *dict.fromkeys(inputs)]))


def pictures_job(part: Part, planned: Fits) -> list[str]:
    """Its output, if any method has a saved model to draw."""
    fits = {
        name: planned.fits(name)[0]
        for name in selected(part.settings.get("pictures", _PICTURED), part.methods)
        if planned.fits(name) and any(method["save"] for method in part.running(name))
    }
    if not fits or part.settings["score_on"] != "test":
        return []
    spec = {"dataset": part.name, "data": part.data, "fits": fits}
    spec["code"] = find_code(["ilsvm.explain"], ["ilsvm.study.jobs"])
    inputs = [*part.data, *dict.fromkeys(fits.values())]
    return [part.add(Job("pictures", {"dataset": part.name}, spec, inputs)).output]


def export_job(study: str, planned: list[Fits]) -> Job:
    datasets: Json = {
        each.part.name: {
            "data": each.part.data,
            "fits": {method: each.fits(method) for method in each.part.methods},
            "splits": each.part.n_splits,
            "score_on": each.part.settings["score_on"],
        }
        for each in planned
    }
    data = [path for each in planned for path in each.part.data]
    fits = [path for each in datasets.values() for paths in each["fits"].values() for path in paths]
    spec = {"datasets": datasets, "code": find_code([], ["ilsvm.study.jobs"])}
    return Job("export", {"study": study}, spec, [*data, *dict.fromkeys(fits)])


def _describe_dataset(part: Part) -> Json:
    tag = part.entry.get("tag", "")
    return {
        "name": part.name,
        "label": part.entry.get("title", part.name),
        "kind": part.kinds[0],
        "note": tag if part.data else "not run: data not supplied",
        "credit": part.entry.get("credit", ""),
        "synthetic": tag == "synthetic",
        "stand_in": tag == "stand-in",
        "supplied": bool(part.data),
        "suite": part.entry.get("suite"),
        "resplit": part.entry.get("split") != part.config.datasets[part.name].get("split"),
    }


def _describe_study(part: Part) -> Json:
    settings = part.settings
    return {
        "name": part.study,
        "title": settings.get("title", part.study),
        "description": settings.get("description", ""),
        "datasets": selected(settings["datasets"], part.config.only_datasets),
        "folds": settings["folds"],
        "score_on": settings["score_on"],
        "compare_with": settings.get("compare_with"),
        "rank_by": part.rank_by,
    }


def _sweeps(part: Part, planned: Fits) -> Iterator[tuple[str, Json]]:
    for name in part.sweeps:
        sweep = planned.sweep(name)
        fits = {m: planned.fits(m, name) for m in selected(sweep["methods"], part.methods)}
        if fits := {method: paths for method, paths in fits.items() if paths}:
            described = {
                "name": name,
                "label": sweep.get("label", sweep.get("setting", name)),
                "setting": sweep.get("setting"),
                "points": sweep["points"],
                "score_on": sweep.get("score_on", part.settings["score_on"]),
                "scale": sweep.get("scale", "linear"),
            }
            yield name, {"sweep": described, "order": list(sweep["points"]), "fits": fits}
