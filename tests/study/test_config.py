import re
from pathlib import Path

import pytest
import yaml

from ilsvm._util.digests import sha256
from ilsvm.study._errors import ConfigError
from ilsvm.study.plan._config import load_config
from ilsvm.study.plan._methods import resolve
from ilsvm.study.plan._plan import Plan
from ilsvm.study.plan._sources import NOT_IN_FITS, _reach

STUDY = "datasets: [digits], methods: [constant]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("studys: {}", "'studys' is not a known key. Did you mean 'studies'?"),
        ("methods: {a: {estimater: x.Y}}", "methods.a: 'estimater' is not a known key"),
        ("methods: {a: {kinds: {labels: {gird: {}}}}}", "methods.a.kinds.labels: 'gird'"),
        ("methods: {a: {grid: {C: 1}}}", "methods.a.grid.C: 1 is not of type"),
        ("methods: {../a: {}}", "the name '../a' becomes a file name"),
        ("methods: {Constant: {}}", "differ only in case"),
        ("datasets: {d: {train: a.csv, targt: y}}", "datasets.d: 'targt'"),
        ("studies: {s: {dataset: [digits], methods: [constant]}}", "studies.s: 'dataset'"),
        ("studies: {s: {datasets: [digit], methods: [constant]}}", "Did you mean 'digits'?"),
        ("studies: {s: {datasets: [digits], methods: [svm]}}", "'svm' is not a method"),
        (f"studies: {{fit: {{{STUDY}}}}}", "the workflow uses this name"),
        (f"studies: {{s: {{{STUDY}, select_by: {{classes: rmse}}}}}}", "not a metric for classes"),
        (f"studies: {{s: {{{STUDY}, variants: {{v: {{setings: 1}}}}}}}}", "variants.v: 'setings'"),
        ("methods: {constant: {extends: constant}}", "extends itself"),
        ("methods: {linear-svm: {tuned_as: linear-svm}}", "must name one other method"),
        ("studies: {quick: {sweeps: {train-size: {values: [50]}}}}", "50 is not in (0, 1]"),
        ("metrics: {rmse: {function: a.b}}", "a built-in metric has this name"),
        ("only_methods: ilsvm,nope", "only_methods: 'nope' is not a method"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        Plan(yaml.safe_load(text))


def test_overrides_apply_from_the_general_to_the_particular():
    text = """
    base:
      estimator: a.B
      settings: {tol: 1e-3, depth: 1}
      grid: {C: [1, 2], alpha: [3, 4], gamma: [5]}
      kinds: {labels: {settings: {depth: 2}}}
      datasets: {yeast: {settings: {depth: 3}}}
    child: {extends: base, settings: {alpha: 9}, grid: {gamma: null}}
    """
    methods = load_config({"methods": yaml.safe_load(text)}).methods
    child = resolve(methods, "child", "yeast", "labels")
    assert child["settings"] == {"tol": 0.001, "depth": 3, "alpha": 9}
    assert child["grid"] == {"C": [1, 2]}
    assert resolve(methods, "child", "scene", "labels")["settings"]["depth"] == 2
    assert (
        resolve(methods, "child", "mfeat", "classes")["skip"] == "applies to labels, not to classes"
    )


def test_every_yaml_example_in_the_config_page_is_valid():
    page = (Path(__file__).parents[2] / "docs" / "config.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert len(examples) >= 4
    for example in examples:
        assert Plan(yaml.safe_load(example)).jobs


def test_studies_share_jobs_and_a_selection_keeps_their_names():
    whole = Plan({}).studies["paper"]
    part = Plan({"only_methods": "stl,mtrl", "only_datasets": "school"}).studies["paper"]
    fits = [job for job in part.jobs.values() if job.stage in ("tune", "fit")]
    assert {job.wildcards["method"] for job in fits} == {"stl", "mtrl"}
    assert all(job.key in whole.jobs for job in fits)


def test_a_method_that_only_a_sweep_names_joins_the_study_there():
    sweep = {"methods": ["stl"], "datasets": ["school"], "setting": "alpha", "values": [1]}
    study = {"datasets": ["school", "digits"], "methods": ["constant"], "sweeps": {"a": sweep}}
    parts = Plan({"studies": {"s": study}}).studies["s"].parts
    assert [part.methods for part in parts.values()] == [["constant", "stl"], ["constant"]]


def test_a_fit_depends_on_its_own_code_only():
    def modules(path):
        return set(_reach(frozenset([path, "ilsvm.study.jobs._fit"]), NOT_IN_FITS)[0])

    ours, rival = modules("ilsvm.MTILSVMClassifier"), modules("ilsvm.baselines.SingleTaskRidge")
    assert {"ilsvm.core.sticks", "ilsvm.dual._osqp", "ilsvm.datasets._preprocess"} <= ours
    elsewhere = ("ilsvm.baselines", "ilsvm.report", "ilsvm.cli", "ilsvm.datasets._read")
    assert not [name for name in ours if name.startswith(elsewhere)]
    assert "ilsvm.baselines.paper._stl" in rival
    assert not {"ilsvm.baselines.paper._mtgp", "ilsvm.core.sticks"} & rival


def test_fifty_datasets_and_ten_methods_plan_into_the_documented_jobs(project):
    size = {"rows": 5000, "features": 100, "outputs": 10}
    entry = {"train": "my data.csv", "kind": "labels", "size": size}
    grid = {"alpha": [0.01, 0.1, 1, 10, 100], "tag": ["a", "b", "c"]}
    datasets = {f"d{n}": entry for n in range(50)}
    methods = {f"m{n}": {"estimator": "mine.Noisy", "grid": grid} for n in range(10)}
    study = {"datasets": list(datasets), "methods": list(methods), "seeds": 5}
    project.config |= {"datasets": datasets, "methods": methods, "studies": {"tiny": study}}
    output = project.run("--dry-run", "--quiet", "rules")
    assert re.search(r"^total +1104$", output, re.MULTILINE)


def test_fetch_fills_a_folder_that_then_serves_as_a_mirror(project):
    source = project.folder / "my data.csv"
    # The file is found in a mirror, so its address is never used.
    download = {"url": "https://data.invalid/rows.csv", "sha256": sha256(source)}
    project.config["datasets"]["sites"] |= {
        "train": "sites/rows.csv",
        "downloads": {"sites/rows.csv": download},
    }
    (project.folder / "old" / "sites").mkdir(parents=True)
    source.rename(project.folder / "old" / "sites" / "rows.csv")
    project.env["ILSVM_DATA_MIRROR"] = "old"
    project.run("fetch", "--config", "data_dir=new mirror", "only_datasets=sites")
    project.env["ILSVM_DATA_MIRROR"] = "new mirror"
    output = project.run("--until", "prepare")
    assert project.jobs(output) == ["Fetching sites/rows.csv", "Reading and splitting sites"]
