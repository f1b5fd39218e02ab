"""Cube files, and updating some methods of the reference cubes."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from ilsvm._job import main
from ilsvm.study import BUILT_IN_REFERENCE, read_cube, read_study
from ilsvm.study._cube_file import write_cube
from ilsvm.study.metrics import Entries, measure, measure_resamples
from ilsvm.study.metrics._resampling import resamples, sampling_units
from ilsvm.study.metrics.names import metric_names


def run_and_record(project, direct, only):
    project.config["only_methods"] = only
    cube = direct.run()
    main("record", direct.study.record | {"folder": "reference"})
    return cube


def test_recording_some_methods_keeps_the_others(project, direct):
    sweep = {"methods": ["noisy", "plain"], "setting": "train_fraction", "values": [0.5, 1]}
    project.study["sweeps"] = {"size": sweep}
    whole = direct.run()
    whole_sweep = direct.sweeps["size"]
    run_and_record(project, direct, "plain")
    run_and_record(project, direct, "noisy")
    cube, sweeps = read_cube("reference/sites.nc")
    xr.testing.assert_equal(cube, whole)
    xr.testing.assert_identical(sweeps["size"], whole_sweep)
    with xr.open_datatree("reference/sites.nc") as tree:
        assert tree.score.equals(whole.score)
        np.testing.assert_array_equal(tree["sweeps/size"].score, whole_sweep.score)

    project.config["methods"]["plain"]["settings"] = {"alpha": 50}
    sweep["values"] = [0.25, 1]
    changed = run_and_record(project, direct, "plain")
    cube, sweeps = read_cube("reference/sites.nc")
    assert cube.score.loc["noisy"].equals(whole.score.loc["noisy"])
    assert cube.score.loc["plain"].equals(changed.score.loc["plain"])
    assert not cube.score.loc["plain"].equals(whole.score.loc["plain"])
    size = sweeps["size"]
    assert size.point.values.tolist() == ["0.25", "0.5", "1"]
    assert size.n_train.values.ravel().tolist() == [16, 32, 60]
    assert size.status.loc["noisy", :, 0, 0].values.tolist() == ["unused", "ok", "ok"]


def test_methods_run_on_other_splits_are_not_mixed_in(project, direct):
    run_and_record(project, direct, "plain")
    before = Path("reference/sites.nc").read_bytes()
    project.config["datasets"]["sites"]["split"] = {"seed": 1}
    with pytest.raises(SystemExit, match="other data, splits or folds"):
        run_and_record(project, direct, "noisy")
    assert Path("reference/sites.nc").read_bytes() == before


def test_cut_and_newer_cubes_are_refused(direct):
    direct.run().assign_attrs(format_version=3).to_netcdf("newer.nc")
    with pytest.raises(ValueError, match="format version 3"):
        read_cube("newer.nc")
    Path("cut.nc").write_bytes(Path("newer.nc").read_bytes()[:5000])
    with pytest.raises(ValueError, match="not a complete NetCDF file"):
        read_cube("cut.nc")


def test_a_cube_of_format_version_1_still_reads():
    cube, sweeps = read_cube(Path(__file__).with_name("cube-v1.nc"))
    assert cube.score.dims == ("method", "split", "seed", "metric")
    assert cube.score.loc["plain", 0, 0, "rmse"].item() == pytest.approx(1.42322736)
    assert sweeps["size"].value.values.tolist() == [0.5, 1]


def test_a_cube_with_fewer_metrics_is_kept_and_gains_its_total_time(project, direct):
    whole = direct.run()
    early = whole.drop_sel(metric=["r2", "interval_coverage", "interval_width", "total_seconds"])
    write_cube("reference/sites.nc", early, {})
    run_and_record(project, direct, "plain")
    cube, _ = read_cube("reference/sites.nc")
    expected = whole.score.copy()
    expected.loc["noisy", :, :, "r2"] = float("nan")
    xr.testing.assert_allclose(cube.score, expected)
    xr.testing.assert_equal(cube.higher_is_better, whole.higher_is_better)


def test_methods_run_on_other_values_of_the_same_file_are_not_mixed_in(project, direct):
    run_and_record(project, direct, "plain")
    project.config["datasets"]["sites"]["ignore"] = ["c"]
    with pytest.raises(SystemExit, match="other data, splits or folds"):
        run_and_record(project, direct, "noisy")


def test_a_missing_library_does_not_erase_a_recorded_method(project, direct):
    before = run_and_record(project, direct, "plain")
    project.config["methods"]["plain"]["requires"] = ["absent_library"]
    for only in ("plain", "plain,noisy"):
        run_and_record(project, direct, only)
        assert read_cube("reference/sites.nc")[0].score.loc["plain"].equals(before.score[0])


def test_methods_recorded_apart_share_their_resamples(project, direct):
    project.config["methods"]["twin"] = project.config["methods"]["plain"]
    project.study["methods"].append("twin")
    for method in ("plain", "twin"):
        run_and_record(project, direct, method)
    cube = read_cube("reference/sites.nc")[0].sel(metric="rmse", split=0, seed=0)
    plain, twin = cube.resampled_score.values
    assert (plain == twin).all()
    # A resample's squared error is unbiased for that of the rows.
    assert np.mean(plain**2) == pytest.approx(cube.score.loc["plain"].item() ** 2, rel=0.04)
    assert plain.std() > 0.05 * plain.mean()


def test_groups_and_stretches_of_time_are_resampled_whole():
    group = np.array([*"cacbbc"])
    for rows in resamples(sampling_units(6, group, False), 0):
        counts = np.bincount(rows, minlength=6)
        assert counts[0] == counts[2] == counts[5] and counts[3] == counts[4]
        assert counts[[0, 1, 3]].sum() == 3
    assert sampling_units(60, group, True).tolist() == np.repeat(range(20), 3).tolist()
    # Recorded cubes were made with this stream.
    assert next(resamples(np.arange(6), 0)).tolist() == [0, 3, 3, 3, 4, 5]


@pytest.mark.parametrize("kind", ["classes", "labels", "regression"])
def test_each_metric_under_a_resample_is_that_of_the_rows_drawn(kind):
    rng = np.random.default_rng(0)
    n, shape = 60, (60,) if kind == "classes" else (60, 3)
    y = rng.integers(3 if kind != "labels" else 2, size=shape).astype(float)
    outputs = {"predictions": rng.permutation(y), "scores": rng.normal(size=(n, 3)).round(1)}
    outputs["probabilities"] = rng.dirichlet([1, 1, 1], size=n)
    if kind == "regression":
        ends = np.sort(rng.normal(1, 1, (n, 3, 20)))
        outputs = {"predictions": ends[..., 9], "interval": ends[..., [1, 18]], "quantiles": ends}
    task, weight = np.arange(n) % 2, rng.uniform(0.5, 2, n)
    draws = list(resamples(np.arange(n), 0, 3))
    counts = np.column_stack([np.bincount(rows, minlength=n) for rows in draws])
    # The fifths are cut once, from all rows.
    for name in (name for name in metric_names(kind) if "fifth" not in name):
        drawn = [
            Entries(
                kind, y[rows], {k: v[rows] for k, v in outputs.items()}, task[rows], weight[rows]
            )
            for rows in draws
        ]
        found = measure_resamples(name, Entries(kind, y, outputs, task, weight), counts)
        assert found == pytest.approx([measure(name, {}, each) for each in drawn]), name


def test_a_study_reads_as_one_dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = read_study("reproduce")
    for name in ("yeast", "school"):
        cube = read_cube(BUILT_IN_REFERENCE / f"reproduce/{name}.nc")[0]
        found = study.sel(dataset=name).sel({dim: cube[dim].values for dim in cube.score.dims})
        np.testing.assert_array_equal(found.score, cube.score)
    assert (study.status.sel(dataset="yeast", split=1) == "unused").all()
    assert read_study(Path(__file__).parents[1] / "release/cubes/tiny").dataset == ["sites"]
    with pytest.raises(FileNotFoundError, match=r"Recorded are: .*reproduce"):
        read_study("reproduse")
