"""Cube files, and updating some methods of the reference cubes."""

from pathlib import Path

import pytest
import xarray as xr

from ilsvm.study import read_cube
from ilsvm.study._cube_file import write_cube
from ilsvm.study._errors import StudyError
from ilsvm.study._reference import record


def run_and_record(project, direct, only):
    project.config["only_methods"] = only
    cube = direct.run()
    record(direct.study.record | {"folder": "reference"})
    return cube


def test_recording_some_methods_keeps_the_others(project, direct):
    sweep = {"methods": ["noisy", "plain"], "setting": "train_fraction", "values": [0.5, 1]}
    project.study["sweeps"] = {"size": sweep}
    whole = direct.run()
    whole_sweep = direct.sweeps["size"]
    run_and_record(project, direct, "plain")
    run_and_record(project, direct, "noisy")
    cube, sweeps = read_cube("reference/sites.nc")
    xr.testing.assert_identical(cube, whole)
    xr.testing.assert_identical(sweeps["size"], whole_sweep)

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
    with pytest.raises(StudyError, match="other data, splits or folds"):
        run_and_record(project, direct, "noisy")
    assert Path("reference/sites.nc").read_bytes() == before


def test_cut_and_newer_cubes_are_refused(direct):
    write_cube("newer.nc", direct.run().assign_attrs(format_version=2), {})
    with pytest.raises(ValueError, match="format version 2"):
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
