"""The suite's datasets: shapes, leaks and repeated rows."""

from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from ilsvm.datasets import make_folds, make_split, prepare_dataset

# The inputs of each set that holds identifiers or leaks, and the number of repeated rows.
INPUTS = {
    "exam": "schgend schavg vr intake standLRT sex type",
    "star": "classk totexpk sex freelunk race",
    "verbagg": "Anger Gender btype situ mode",
    "hsb82": "minrty sx ses meanses sector",
    "radon": "floor room basement typebldg",
    "contraception": "livch age urban",
    "wvs": "religion degree age gender",
}
REPEATS = {"cal500": 1, "heart": 2, "slashdot": 42, "wine": 1179, "sentiment": 37, "cora": 16}
OTHERS = ["image", "enb", "wq", "vehicle", "steel", "plant", "jura", "oes97", "pendigits"]


def test_the_groups(catalog):
    groups = Counter(entry.get("suite") for entry in catalog.values())
    assert (groups["design"], groups["confirmation"]) == (16, 12)


@pytest.mark.parametrize("name", [*INPUTS, *REPEATS, *OTHERS])
def test_shapes_inputs_and_repeated_rows(catalog, mirror, name):
    entry = catalog[name]
    data = prepare_dataset(entry, mirror)
    outputs = next(v for v in (data.tasks, data.classes, data.target_names) if v is not None)
    assert list(entry["size"].values()) == [*data.X.shape, len(outputs)]
    assert data.kind == entry["kind"]
    assert data.labeled.all()
    train, test = make_split(data, 2, {"repeats": 3, "max_train": 2000})
    assert data.task is None or set(data.task[train]) == set(data.task)
    if name in INPUTS:
        # Their few discrete inputs repeat by nature, in different people or houses.
        assert data.feature_names == INPUTS[name].split()
        return
    rows = [row.tobytes() for row in (data.X.toarray() if sparse.issparse(data.X) else data.X)]
    assert len(rows) - len(set(rows)) == REPEATS.get(name, 0)
    for one, other in [(train, test), make_folds(data, train, 3)[0]]:
        assert not {rows[n] for n in one} & {rows[n] for n in other}


def test_the_loaders_follow_their_files(catalog, mirror):
    heart, steel, radon, sentiment = (
        prepare_dataset(catalog[name], mirror) for name in ("heart", "steel", "radon", "sentiment")
    )
    assert list(Counter(heart.task).values()) == [303, 294, 123, 200]
    assert heart.y[:3].tolist() == [0, 1, 1]  # 0, 2 and 1 in the file
    for column in ("chol", "trestbps"):
        assert np.nanmin(heart.X[:, heart.feature_names.index(column)]) > 50
    assert steel.y[0] == "Pastry_Fault"
    assert not any("Fault" in name for name in steel.feature_names)
    assert radon.y.min() == pytest.approx(np.log(0.1))
    assert set(Counter(zip(sentiment.task, sentiment.y, strict=True)).values()) == {500}
    words = np.array(sentiment.feature_names)[sentiment.X[[1]].indices]
    assert set(words) == {"good", "case", "excellent", "value"}
