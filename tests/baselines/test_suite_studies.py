"""The suite's studies: who runs where, and what is kept from being scored."""

import pytest

from ilsvm.study.plan._config import load_config, study_catalogue
from ilsvm.study.plan._methods import resolve

CONFIG = load_config({})
SUITE = CONFIG.studies["suite"]


def test_the_suite_holds_both_groups_and_the_general_rivals_run_on_all():
    marked = {name for name, entry in CONFIG.datasets.items() if "suite" in entry}
    assert set(SUITE["datasets"]) == marked - set(CONFIG.studies["tables"]["datasets"])
    catalogue = study_catalogue(CONFIG, SUITE)
    for name in SUITE["datasets"]:
        entry, methods = (
            CONFIG.datasets[name],
            (SUITE | SUITE["per_dataset"].get(name, {}))["methods"],
        )
        for rival in ("rbf-svm", "extra-trees", "lightgbm", "catboost"):
            method = resolve(catalogue, rival, name, entry["kind"])
            assert rival in methods
            assert not method["skip"] or "pip install" in method["skip"]
            is_label_matrix = entry["kind"] == "labels" and "tasks" not in entry.get("expect", {})
            assert bool(method["thresholds"]) == is_label_matrix


@pytest.mark.parametrize("name", ["suite-design", "suite-defaults"])
def test_studies_for_choosing_score_no_test_row_and_no_confirmation_set(name):
    study = CONFIG.studies[name]
    assert (study["score_on"], study["splits"]) == ("cv", 1)
    assert {CONFIG.datasets[dataset]["suite"] for dataset in study["datasets"]} == {"design"}
    # The same rows and folds as the suite's, so that they share its tunings.
    assert (study["split"], study["folds"]) == (SUITE["split"], SUITE["folds"])


@pytest.mark.parametrize(
    ("name", "ours"), [("tables", 3), ("tables-design", 3), ("tables-full", 1)]
)
def test_on_the_tables_only_our_models_have_several_seeds(name, ours):
    study = CONFIG.studies[name]
    catalogue = study_catalogue(CONFIG, study)
    for method in study["methods"]:
        seeds = resolve(catalogue, method, "adult", "classes")["seeds"] or study.get("seeds", 1)
        assert seeds == (ours if method.startswith("kernel-") else 1), method
