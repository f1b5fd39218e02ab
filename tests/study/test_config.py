import json
import re
from pathlib import Path

import pytest
import yaml

from ilsvm._util.digests import sha256
from ilsvm.study import ConfigError, read_cube
from ilsvm.study.plan._config import load_config
from ilsvm.study.plan._methods import resolve
from ilsvm.study.plan._plan import Plan

CHECKOUT = Path(__file__).parents[2]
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
        ("studies: {s: {extends: suit}}", "'suit' is not a study. Did you mean 'suite'?"),
        ("studies: {s: {extends: t}, t: {extends: s}}", "extends itself"),
        ("studies: {s: {methods: [constant]}}", "'datasets' is a required property"),
        ("studies: {quick: {tables: {table2: {metrics: [f1]}}}}", "'f1' is not a metric"),
        ("studies: {quick: {tables: {mine: {methods: [mmh]}}}}", "not a method of this study"),
        ("only_methods: ilsvm,nope", "only_methods: 'nope' is not a method"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        Plan(yaml.safe_load(text)).study("s" if "{s:" in text else "quick")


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
    page = (CHECKOUT / "docs" / "config.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert len(examples) >= 4
    for example in examples:
        user = yaml.safe_load(example)
        plan = Plan(user)
        assert all(plan.study(name).jobs for name in user.get("studies", ["quick"]))


def test_planning_one_study_plans_no_other_and_a_cluster_job_finds_its_own():
    plan = Plan({})
    quick = plan.study("quick")
    assert plan.jobs == quick.jobs
    for job in (quick.check, next(job for job in quick.jobs.values() if job.stage == "fit")):
        assert Plan({}).job(job.wildcards | {"key": job.key}) == job


def test_studies_share_jobs_and_a_selection_keeps_their_names():
    whole = Plan({}).study("paper")
    part = Plan({"only_methods": "stl,mtrl", "only_datasets": "school"}).study("paper")
    fits = [job for job in part.jobs.values() if job.stage in ("tune", "fit")]
    assert {job.wildcards["method"] for job in fits} == {"stl", "mtrl"}
    assert all(job.key in whole.jobs for job in fits)


def test_a_method_that_only_a_sweep_names_joins_the_study_there():
    sweep = {"methods": ["stl"], "datasets": ["school"], "setting": "alpha", "values": [1]}
    study = {"datasets": ["school", "digits"], "methods": ["constant"], "sweeps": {"a": sweep}}
    parts = Plan({"studies": {"s": study}}).study("s").parts
    assert [part.methods for part in parts.values()] == [["constant", "stl"], ["constant"]]


@pytest.mark.parametrize(
    ("edited", "refitted"),
    [
        ("cli|report|storage|explain|study/(plan|jobs)|datasets(?!/_preprocess)", set()),
        ("dual", {"mt-ilsvm"}),
        ("sampler", {"mt-ilsvm"}),
        ("tabular", {"mt-ilsvm", "stl"}),
        ("kernel|estimators/kernel|baselines/peers", set()),
        ("baselines", {"stl"}),
        ("study/fitting", {"mt-ilsvm", "stl"}),
        ("datasets/_preprocess", {"mt-ilsvm", "stl"}),
    ],
)
def test_a_fit_depends_on_its_own_code_only(project, direct, monkeypatch, edited, refitted):
    project.study["methods"] = ["mt-ilsvm", "stl"]

    def code_of_fits():
        jobs = [job for job in direct.plan().jobs.values() if job.stage in ("tune", "fit")]
        return {
            (name, kinds["regression"]["code"])
            for job in jobs
            for name, kinds in job.spec["methods"].items()
        }

    def after_the_edit(path):
        return "edited" if re.search(f"/src/ilsvm/({edited})", path.as_posix()) else sha256(path)

    before = code_of_fits()
    monkeypatch.setattr("ilsvm.study._code.sha256", after_the_edit)
    assert {method for method, _ in code_of_fits() - before} == refitted


def test_jobs_grow_with_datasets_and_methods_but_not_with_grids_folds_or_seeds(project):
    def count(datasets=1, methods=1, candidates=2, **options):
        entry = project.config["datasets"]["sites"]
        method = {"estimator": "mine.Noisy", "grid": {"alpha": list(range(candidates))}}
        project.config["datasets"] |= {f"d{n}": entry for n in range(datasets)}
        project.config["methods"] = {f"m{n}": method for n in range(methods)}
        names = {"datasets": [f"d{n}" for n in range(datasets)]}
        project.config["studies"]["tiny"] = names | {"methods": [*project.config["methods"]]}
        project.study.update(options)
        return len(Plan(project.config).study("tiny").jobs)

    least = count()
    assert count(candidates=15, folds=10, seeds=5) == least
    per_method, per_dataset = count(methods=2) - least, count(datasets=2) - least
    assert per_method > 0 and per_dataset > 0
    assert count(datasets=50, methods=10) == least + 49 * per_dataset + 50 * 9 * per_method


@pytest.mark.slow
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
    output = project.run("--until", "split")
    assert project.jobs(output) == ["Fetching sites/rows.csv", "Reading sites", "Splitting sites"]


def test_a_whole_entry_replaces_the_built_in_one_of_its_name():
    text = """
    datasets: {heart: {train: mine.csv, kind: regression}}
    methods: {lightgbm: {estimator: mine.Booster}}
    metrics: {r2: {function: mine.r2}}
    studies:
      suite:
        datasets: [heart]
        methods: [lightgbm, chains]
        metrics: [r2]
        variants: {chains: {estimator: mine.Chains}}
    """
    user = yaml.safe_load(text)
    part = Plan(user).study("suite").parts["heart"]
    assert part.entry == user["datasets"]["heart"] and part.metrics == user["metrics"]
    for name in part.methods:
        [method] = part.running(name)
        assert (method["grid"], method["requires"], method["family"]) == ({}, [], "user")
    catalogue = load_config(user).methods
    assert resolve(catalogue, "rbf-svm", "heart", "labels")["thresholds"] == "f1"


def test_a_study_overrides_splits_and_carries_its_keys_into_the_cube(project, direct):
    project.config["datasets"]["sites"] |= {"split": {"repeats": 2}, "suite": "design"}
    project.config["methods"]["absent"] = {"extends": "plain", "requires": ["not_there"]}
    project.config["methods"]["noisy"] |= {"while_tuning": {"tag": "brief"}, "origin": "ours"}
    project.study.update(methods=["noisy", "absent"], seeds=1, compare_with="noisy")
    project.study.update(split={"max_train": 50}, rank_by={"task-regression": "r2"})
    project.study["per_dataset"] = {"sites": {"split": {"max_train": 40}}}
    cube = direct.run()
    assert cube.n_train.values.tolist() == [40, 40]
    assert {(tag, rows) for tag, rows, *_ in project.fits()} == {("brief", "20"), ("noisy", "40")}
    assert cube.message.loc["absent", 0, 0] == "needs not_there: pip install not_there"
    dataset, study = json.loads(cube.dataset), json.loads(cube.study)
    assert (dataset["suite"], study["rank_by"][dataset["job"]]) == ("design", "r2")
    assert study["compare_with"] == "noisy"
    assert json.loads(cube.definition.loc["noisy"].item())["origin"] == "ours"


def test_old_cubes_imply_the_keys_that_methods_now_declare():
    cube, _ = read_cube(CHECKOUT / "tests/release/cubes/paper/yeast.nc")
    catalogue = load_config({}).methods
    for name, text in cube.definition.to_series().items():
        old, new = json.loads(text), resolve(catalogue, name, "yeast", "labels")
        assert all(old[key] == new[key] for key in ("joint", "protocol", "counterpart")), name
    assert json.loads(cube.definition.loc["mt-ibp-svm-f"].item())["counterpart"] == "mt-ilsvm-f"
