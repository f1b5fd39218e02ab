"""One small dataset, and writers that store it in every format."""

import csv
import gzip
import io
import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from scipy import sparse

from ilsvm.storage._file import _columns

FEATURES = ["größe", "b", "c"]


@pytest.fixture(scope="session")
def catalog():
    path = Path(__file__).parents[2] / "config" / "datasets.yaml"
    return yaml.safe_load(path.read_text(encoding="utf-8"))["datasets"]


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def saved_columns():
    """What a model file keeps of a dataset."""
    return lambda dataset: json.loads(json.dumps(_columns(dataset)))


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("ILSVM_DATA_MIRROR")
    if not folder or not Path(folder, "school").is_dir():
        pytest.skip("needs the benchmark data: set ILSVM_DATA_MIRROR")
    return Path(folder)


def _rows(X, Y, names):
    cells = np.column_stack([X.astype(object), Y.astype(object)]).tolist()
    return [FEATURES + names, *cells]


def _csv(path, X, Y, names, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(_rows(X, Y, names))
    path.write_bytes(text.getvalue().encode())


def _xlsx(path, X, Y, names):
    from openpyxl import Workbook

    book = Workbook()
    for row in _rows(X, Y, names):
        book.active.append(row)
    book.save(path)


def _arff(path, X, Y, names, is_sparse=False, meka=False):
    declared = "numeric" if Y.dtype.kind == "f" else f"{{{','.join(map(str, np.unique(Y)))}}}"
    lines = [f"@relation 'toy: -C -{len(names)}'" if meka else "@relation toy"]
    lines += [f"@attribute {name} numeric" for name in FEATURES]
    lines += [*(f"@attribute {name} {declared}" for name in names), "@data"]
    for row in _rows(X, Y, names)[1:]:
        pairs = ", ".join(f"{j} {value}" for j, value in enumerate(row) if value)
        lines.append(f"{{{pairs}}}" if is_sparse else ",".join(map(str, row)))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    if len(names) > 1 and not meka:
        labels = "".join(f'<label name="{name}"/>' for name in reversed(names))
        path.with_suffix(".xml").write_text(f'<labels xmlns="urn:mulan">{labels}</labels>')


def _libsvm(path, X, Y, names, zero_based=False):
    from sklearn.datasets import dump_svmlight_file

    dump_svmlight_file(X, Y, str(path), zero_based=zero_based, multilabel=Y.ndim == 2)


def _matlab(path, X, Y, names, turn=lambda matrix: matrix, **options):
    from scipy.io import savemat

    savemat(path, {"X": turn(X), "Y": Y.reshape(len(Y), -1).T}, **options)


def write_matlab_73(path, variables):
    """MATLAB's HDF5 layout: a 512-byte header, transposed arrays, and cells as references."""
    import h5py

    def store(parent, name, value):
        if isinstance(value, list):
            group = file.require_group("#refs#")
            references = [store(group, f"{name}{i}", cell).ref for i, cell in enumerate(value)]
            node = parent.create_dataset(name, data=[references], dtype=h5py.ref_dtype)
            node.attrs["MATLAB_class"] = np.bytes_("cell")
        elif isinstance(value, dict):
            node = parent.create_group(name)
            for field, item in value.items():
                store(node, field, item)
        elif isinstance(value, str):
            node = parent.create_dataset(name, data=np.array([[ord(c)] for c in value], "u2"))
            node.attrs["MATLAB_class"] = np.bytes_("char")
        elif sparse.issparse(value):
            node, value = parent.create_group(name), value.tocsc()
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
            node["data"] = value.data
            node["ir"], node["jc"] = value.indices.astype("u8"), value.indptr.astype("u8")
        else:
            node = parent.create_dataset(name, data=value.reshape(len(value), -1).T)
            node.attrs["MATLAB_class"] = np.bytes_("double")
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            store(file, name, value)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def _netcdf(path, X, Y, names, as_table=False, **options):
    import xarray as xr

    if as_table:
        columns = zip(FEATURES + names, [*X.T, *Y.reshape(len(Y), -1).T], strict=True)
        data = xr.Dataset({name: ("row", values) for name, values in columns})
    else:
        targets = (("row", "target")[: Y.ndim], Y)
        data = xr.Dataset({"X": (("row", "feature"), X), "y": targets}, {"feature": FEATURES})
    data.to_netcdf(path, **options)


def _gzipped(writer):
    def write(path, *data):
        writer(path.with_suffix(""), *data)
        path.write_bytes(gzip.compress(path.with_suffix("").read_bytes(), mtime=0))

    return write


WRITERS = {
    "plain.csv": _csv,
    "plain.tsv": lambda *data: _csv(*data, delimiter="\t"),
    "spaces.txt": lambda *data: _csv(*data, delimiter=" "),
    "packed.csv.gz": _gzipped(_csv),
    "book.xlsx": _xlsx,
    "dense.arff": _arff,
    "sparse.arff": lambda *data: _arff(*data, is_sparse=True),
    "meka.arff": lambda *data: _arff(*data, meka=True),
    "packed.arff.gz": _gzipped(_arff),
    "one.libsvm": _libsvm,
    "zero.txt": lambda *data: _libsvm(*data, zero_based=True),
    "packed.svm.gz": _gzipped(_libsvm),
    "v4.mat": lambda *data: _matlab(*data, format="4"),
    "v5.mat": _matlab,
    "compressed.mat": lambda *data: _matlab(*data, do_compression=True),
    "transposed.mat": lambda *data: _matlab(*data, turn=np.transpose),
    "sparse.mat": lambda *data: _matlab(*data, turn=sparse.csc_array),
    "v73.mat": lambda path, X, Y, _: write_matlab_73(path, {"X": X, "Y": Y}),
    "v73-sparse.mat": lambda path, X, Y, _: write_matlab_73(
        path, {"X": sparse.csc_array(X), "Y": Y}
    ),
    "plain.npz": lambda path, X, Y, _: np.savez(path, X=X, y=Y),
    "compressed.npz": lambda path, X, Y, _: np.savez_compressed(path, data=X, target=Y),
    "matrix.nc": _netcdf,
    "classic.nc": lambda *data: _netcdf(*data, format="NETCDF3_64BIT"),
    "table.nc": lambda *data: _netcdf(*data, as_table=True),
}


@pytest.fixture(scope="session")
def toy():
    rng = np.random.default_rng(0)
    X = np.round(rng.normal(size=(12, 3)) * [1, 10, 1000], 2) * (rng.random((12, 3)) < 0.8)
    labels = rng.integers(2, size=(12, 2))
    X[4], labels[4], labels[5] = 0, 0, 1  # a row with nothing in it
    targets = {
        "classes": np.arange(12) % 3 + 1,
        "labels": labels,
        "regression": np.round(rng.normal(size=12), 2),
    }
    return SimpleNamespace(X=X, targets=targets, write_matlab_73=write_matlab_73)


@pytest.fixture(params=WRITERS)
def stored(request, tmp_path, toy):
    """Write the toy dataset of a kind in one format; return its path and the options it needs."""

    def stored(kind):
        path, Y = tmp_path / request.param, toy.targets[kind]
        names = ["first", "second"] if Y.ndim == 2 else ["outcome"]
        WRITERS[request.param](path, toy.X, Y, names)
        is_plain_table = any(word in path.name for word in (".csv", ".tsv", "spaces", "xlsx"))
        needs_names = Y.ndim == 2 and (is_plain_table or path.name == "table.nc")
        return path, {"target": names} if needs_names else {}

    return stored
