"""A fitted model as a JSON tree plus numeric arrays. docs/saved-models.md gives the schema."""

import inspect
import math
import re
from collections.abc import Callable, KeysView, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from scipy import sparse
from sklearn.pipeline import Pipeline

from ilsvm.core.terms.base import Term, UnsavedTerm

from ._pipeline import ModelPipeline
from ._schema import CLASSES, named, record_fields, record_name
from .format1.model import adapt
from .format2 import add_validations

# Routing requests steer fitting inside meta-estimators, and play no part in predicting.
_NOT_SAVED = {"_metadata_request"}
# scikit-learn sets these on any estimator, so no class has to declare them.
_ALWAYS_SAVED = ("n_features_in_", "feature_names_in_", "_sklearn_output_config")
# What else may name a task or a class: its type, its plain parts, and what joins them again.
_LABELS: dict[str, tuple[type, Callable[[Any], list], Callable]] = {
    "period": (pd.Period, lambda v: [v.start_time.isoformat(), v.freqstr], pd.Period),
    "interval": (pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    "datetime": (datetime, lambda v: [v.isoformat()], pd.Timestamp),
    "date": (date, lambda v: [v.isoformat()], date.fromisoformat),
    "time": (time, lambda v: [v.isoformat()], time.fromisoformat),
    "timedelta": (timedelta, lambda v: [pd.Timedelta(v).value], pd.Timedelta),
    "decimal": (Decimal, lambda v: [str(v)], Decimal),
    "uuid": (UUID, lambda v: [str(v)], UUID),
    "bytes": (bytes, lambda v: [v.hex()], bytes.fromhex),
}


def encode(value: Any, arrays: dict[str, np.ndarray], where: str = "model") -> Any:
    """The tree of `value`. Its numeric arrays are added to `arrays`."""
    if isinstance(value, np.generic):
        return {"scalar": encode(value.item(), arrays, where), "dtype": value.dtype.str}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item, arrays, f"{where}.{index}") for index, item in enumerate(value)]
    if isinstance(
        value, range | set | frozenset | KeysView | pd.Index | pd.Series | ExtensionArray
    ):
        return encode(list(value), arrays, where)
    for label, (kind, parts, _) in _LABELS.items():
        if isinstance(value, kind):
            return {"label": label, "parts": encode(parts(value), arrays, where)}
    if type(value) is tuple:
        return {"tuple": encode(list(value), arrays, where)}
    if isinstance(value, Mapping):
        return {"dict": [[encode(v, arrays, f"{where}.{p[0]}") for v in p] for p in value.items()]}
    if isinstance(value, np.ndarray):
        return _encode_array(value, arrays, where)
    if isinstance(value, np.dtype):
        return {"numpy_dtype": value.str}
    if sparse.issparse(value):
        csr = value.tocsr()
        parts = encode([csr.data, csr.indices, csr.indptr], arrays, where)
        return {"csr": parts, "shape": [int(size) for size in csr.shape]}
    if isinstance(value, np.random.RandomState):
        return {"random_state": encode(value.get_state(legacy=False), arrays, where)}
    cls: Any = Pipeline if type(value) is ModelPipeline else type(value)
    if name := record_name(cls):
        pairs = record_fields(name).items()
        items = {key: encode(getattr(value, own), arrays, f"{where}.{key}") for key, own in pairs}
        return {"record": name, "fields": items}
    name = cls.__name__
    if name not in CLASSES or cls is not named(name):
        if isinstance(value, Term):  # it shaped the fit, and plays no part in predicting
            return encode(UnsavedTerm(name), arrays, where)
        raise TypeError(
            f"Cannot save {where}, which is a {name}. A saved model holds arrays, numbers, text "
            f"and these classes only: {', '.join(CLASSES)}."
        )
    parameters = inspect.signature(cls).parameters
    names = _declared(cls) or [key for key in vars(value) if key not in _NOT_SAVED]
    tree: dict[str, Any] = {"class": name, "parameters": {}, "state": {}}
    for key in names:
        if key in vars(value):
            section = "parameters" if key in parameters else "state"
            tree[section][key] = encode(vars(value)[key], arrays, f"{where}.{key}")
    return tree


def _declared(cls: type) -> list[str]:
    """The attributes that are stored, if the class or a base lists any in `_stored`."""
    if not hasattr(cls, "_stored"):
        return []
    own = [name for base in reversed(cls.__mro__) for name in vars(base).get("_stored", ())]
    return list(dict.fromkeys([*inspect.signature(cls).parameters, *_ALWAYS_SAVED, *own]))


def _encode_array(value: np.ndarray, arrays: dict[str, np.ndarray], where: str) -> Any:
    tree: dict[str, Any] = {"dtype": value.dtype.str, "shape": list(value.shape)}
    if value.dtype.kind in "mM" and value.size:
        return tree | {"items": value.astype(np.int64).ravel().tolist()}
    if value.dtype.kind not in "biuf" or value.size == 0 or value.ndim == 0:
        return tree | {"items": encode(value.ravel().tolist(), arrays, where)}
    name = re.sub(r"[^A-Za-z0-9_]", "_", where.rpartition(".")[2]).strip("_")[:40]
    # An array that several parts share is stored once.
    name = next((key for key, kept in arrays.items() if kept is value), f"a{len(arrays)}_{name}")
    stored = {"b1": "u1", "f2": "f4"}.get(value.dtype.str[1:], value.dtype.str[1:])
    arrays[name] = value.astype(stored, copy=False)
    # The layout in memory decides the order of a product's sums, and so its last bits.
    is_fortran = value.ndim > 1 and abs(value.strides[0]) < abs(value.strides[-1])
    return tree | {"variable": name, "order": "F" if is_fortran else "C"}


def decode(tree: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(tree, list):
        return [decode(item, arrays) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if "variable" in tree:
        values = arrays[tree["variable"]]
        values = values if list(values.shape) == tree["shape"] else values.reshape(tree["shape"])
        # Parts that shared an array share it again.
        arrays[tree["variable"]] = np.asarray(values, dtype=tree["dtype"], order=tree["order"])
        return arrays[tree["variable"]]
    if "items" in tree:
        values = np.empty(len(tree["items"]), dtype=tree["dtype"])
        for index, item in enumerate(tree["items"]):
            values[index] = decode(item, arrays)
        return values.reshape(tree["shape"])
    if "scalar" in tree:
        return np.array(decode(tree["scalar"], arrays), dtype=tree["dtype"])[()]
    if "label" in tree:
        return _LABELS[tree["label"]][2](*decode(tree["parts"], arrays))
    if "float" in tree:
        return float(tree["float"])
    if "tuple" in tree:
        return tuple(decode(tree["tuple"], arrays))
    if "dict" in tree:
        return dict(decode(tree["dict"], arrays))
    if "numpy_dtype" in tree:
        return np.dtype(tree["numpy_dtype"])
    if "csr" in tree:
        matrix = sparse.csr_array(tuple(decode(tree["csr"], arrays)), shape=tuple(tree["shape"]))
        matrix.check_format(full_check=True)
        return matrix
    if "random_state" in tree:
        generator = np.random.RandomState()
        generator.set_state(decode(tree["random_state"], arrays))
        return generator
    if "record" in tree:
        # A field that an older file lacks takes the constructor's default.
        cls, own = named(tree["record"]), record_fields(tree["record"])
        return cls(**{own[key]: decode(item, arrays) for key, item in tree["fields"].items()})
    return _decode_object(tree, arrays)


def _decode_object(tree: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    cls: Any = ModelPipeline if tree["class"] == "Pipeline" else named(tree["class"])
    saved = {
        key: decode(item, arrays) for key, item in (tree["parameters"] | tree["state"]).items()
    }
    # Going through the constructor gives a parameter added since then its default.
    accepted = inspect.signature(cls).parameters
    instance = cls(**{key: item for key, item in saved.items() if key in accepted})
    vars(instance).update(saved)
    if tree["class"].startswith("KernelILSVM") and "ensemble_" in saved:
        if "encoder_" not in saved:
            adapt(instance)
        if "_validation" not in saved:
            add_validations(instance)
    return instance
