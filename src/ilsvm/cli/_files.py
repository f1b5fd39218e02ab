"""The files that several commands read and write."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from ilsvm._util.arrays import Array
from ilsvm.datasets import (
    DataError,
    Dataset,
    Inputs,
    Preprocessor,
    numbered,
    quote,
    read_dataset,
    read_inputs,
    some,
    with_sampling_weights,
)
from ilsvm.explain.parts import Parts, take_apart
from ilsvm.storage import read_model_file
from ilsvm.tabular import spelling

from ._messages import say
from ._parser import dataset_options, file_options
from ._schemes import with_groups, with_time, without_identifiers


def check_output(output: Path, example: str, *inputs: Path | None) -> None:
    """Fail before the work, not after it."""
    if output.is_dir():
        raise ValueError(f"--output {output} is a folder. Name a file, such as {example}.")
    if output.exists() and (
        not output.is_file() or any(i and i.exists() and output.samefile(i) for i in inputs)
    ):
        raise ValueError(
            f"--output {output} would replace the data, the model or a device. Name a new file."
        )
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"--output {output}: cannot write in {folder}.")


def read_training_file(arguments: argparse.Namespace) -> Dataset:
    """With the groups and the time that it shows. Also settles `weight_type` and `ignore`."""
    dataset = read_dataset(arguments.file, **dataset_options(arguments))
    for note in dataset.notes:
        if note not in dataset.doubts:  # the reader has warned of those
            say(note)
    if dataset.weight is not None:
        arguments.weight_type = arguments.weight_type or "sampling"
    elif arguments.weight_type:
        raise ValueError("--weight-type goes with --weight.")
    named = [*(arguments.categorical or []), *(arguments.numeric or []), *dataset.grouping_factors]
    features = dataset.feature_names
    dataset = with_time(without_identifiers(with_groups(dataset), named))
    if dataset.group_name and arguments.group is None:
        fate = "It identifies them, so it is not an input; its name in --categorical makes it one."
        if dataset.group_name in (*dataset.feature_names, dataset.task_name):
            fate = "It is an input, so a model file names its values; --group would leave it out."
        say(f"Rows with one {quote(dataset.group_name)} are held out together too. {fate}")
    kept = {*dataset.feature_names, dataset.group_name}
    if aliases := [name for name in features if name not in kept]:
        say(f"Left out, as naming the same groups: {some(aliases)}. --categorical keeps a column.")
        arguments.ignore = [*(arguments.ignore or []), *aliases]
    return with_sampling_weights(dataset) if arguments.weight_type == "sampling" else dataset


def yes_no_targets(dataset: Dataset) -> list[str]:
    """Those that stand beside numbers."""
    return list(dataset.label_values) if dataset.kind == "regression" else []


@dataclass(frozen=True)
class Saved:
    """A model file. `columns` and `extras` are as in docs/saved-models.md."""

    model: Any  # as `ilsvm.explain` takes it: the path, unless a step had to be added
    parts: Parts
    columns: dict[str, Any]
    extras: dict[str, Any]

    def read(self, arguments: argparse.Namespace, file: Path, **wanted: Any) -> Inputs:
        core, options = self.parts.core, file_options(arguments) | wanted
        tasks = core.tasks_ if getattr(core, "own_rows_", False) else None
        inputs = read_inputs(
            file, self.columns, task=arguments.task, tasks=tasks, ignore=arguments.ignore, **options
        )
        if inputs.task is None and tasks is not None:
            raise DataError("The model was fitted with tasks. Name their column with --task.")
        for note in inputs.notes:
            say(note)
        return inputs


def open_model(path: Path) -> Saved:
    model, columns, extras = read_model_file(path)
    if not hasattr(model, "predict"):
        raise DataError(f"{path} holds a {type(model).__name__}, which cannot predict.")
    parts = take_apart(model)
    if reader := _table_reader(parts):
        model = make_pipeline(reader, model)
        parts = take_apart(model)
    columns = parts.with_classes(columns or _columns_of(parts))
    return Saved(model if reader else path, parts, columns, extras)


def task_positions(model: Any, task: Array | None) -> Array | None:
    return None if task is None else pd.Index(model.tasks_).get_indexer(task)


def _table_reader(parts: Parts) -> Preprocessor | None:
    """For a kernel model that Python fitted on categories or dates, the step that restores them."""
    encoder = getattr(parts.first, "encoder_", None)
    if not (encoder and (encoder.categories or encoder.dates)):
        return None
    if parts.core.task_column is not None or not hasattr(parts.first, "feature_names_in_"):
        return None
    names, levels = encoder.names, zip(encoder.categories, encoder.levels, strict=True)
    categories = {names[j]: [spelling(v) for v in own if v is not None] for j, own in levels}
    dates = [names[j] for j in encoder.dates]
    zones = {names[j]: encoder.zones.get(j, "") for j in encoder.dates}
    step = Preprocessor(names, categories, as_table=True, dates=dates, zones=zones)
    return step.fit(np.zeros((1, len(names))))


def _columns_of(parts: Parts) -> dict[str, Any]:
    """What can be known of the columns of a model that was saved without its dataset."""
    if getattr(parts.core, "task_column", None) is not None:
        raise DataError(
            "This model takes its task from inside X, which only Python can supply. "
            "Fit it with task= to use it here."
        )
    if isinstance(parts.first, Preprocessor) and parts.first.columns is not None:
        return parts.first.description()
    names = getattr(parts.first, "feature_names_in_", None)
    features = numbered("x", parts.first.n_features_in_) if names is None else list(names)
    return Preprocessor(features).description() | {"unnamed": names is None}
