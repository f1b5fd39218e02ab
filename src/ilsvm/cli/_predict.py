"""`ilsvm predict`: one CSV row for each row of a file."""

import argparse
import csv
import sys
import warnings
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.utils.validation import has_fit_parameter

from ilsvm._util.spreadsheet import escape_formula
from ilsvm.datasets import DataError, quote, some
from ilsvm.tabular import UnseenLevelsWarning

from ._files import open_model
from ._messages import say
from ._outputs import Outputs, text


def run(arguments: argparse.Namespace) -> None:
    warnings.simplefilter("ignore", UnseenLevelsWarning)  # the reader names them
    saved = open_model(arguments.model)
    parts, inputs = saved.parts, saved.read(arguments, arguments.file, keep=arguments.keep)
    if arguments.new_tasks:
        parts.serve_new_tasks()
    if inputs.new_tasks:
        if parts.core.handle_unknown_task != "shared":
            name, place = next(iter(inputs.new_tasks.items()))
            raise DataError(
                f"{place}: the task {quote(name)} is not one of the model's: "
                f"{some(parts.core.tasks_)}. Correct it, or add --new-tasks to predict it from "
                "what the tasks share."
            )
        doubt = "" if arguments.new_tasks else "warning: "  # it may be a misspelling
        say(f"{doubt}New, so predicted from what the tasks share: {some(list(inputs.new_tasks))}.")
    X = inputs.X
    if hasattr(parts.first, "feature_names_in_"):
        X = X.toarray() if sparse.issparse(X) else X
        X = pd.DataFrame(X, columns=saved.columns["features"])
    X = parts.head_inputs(X)
    by_row = {"task": inputs.task, "exposure": inputs.exposure}
    if not has_fit_parameter(parts.head, "exposure"):
        del by_row["exposure"]
    elif inputs.exposure is None and (size := saved.columns.get("exposure")):
        say(f"The file lacks {quote(size)}, so the counts are for one unit of it.")
    outputs = Outputs(parts.head, X, by_row, saved.columns, saved.extras, arguments.thresholds)

    table = outputs.predictions()
    added = dict(outputs.scores() if arguments.scores else [])  # which may be the probabilities
    added |= outputs.probabilities() if arguments.probabilities else []
    added |= outputs.interval(arguments.interval) if arguments.interval else []
    added |= outputs.quantiles(arguments.quantiles) if arguments.quantiles else []
    table += added.items()
    while inputs.kept.keys() & dict(table).keys():
        table = [("predicted:" * (name in inputs.kept) + name, values) for name, values in table]
    table = [*inputs.kept.items(), *table]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_cell(name) for name, _ in table)
    writer.writerows(zip(*(map(_cell, values) for _, values in table), strict=True))


def _cell(value: Any) -> str:
    return escape_formula(value) if isinstance(value, str) else text(value)
