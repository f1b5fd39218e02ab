"""The arguments of each command. Nothing heavy is imported, so that --help is quick."""

import argparse
import json
import math
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ilsvm._util.reading_options import COLUMN_OPTIONS, FILE_OPTIONS

_FILE_HELP = (
    "a CSV or other text table, a workbook, or an ARFF, LIBSVM, MATLAB, npz, NetCDF, Parquet, "
    "Feather, Stata, SPSS, SAS or R file"
)
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend"}


class _Once(argparse.Action):
    """argparse would keep the last of several values in silence."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: Any = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} takes one column, but was given twice")
        setattr(namespace, self.dest, value)


_ONE: dict[str, Any] = {"metavar": "NAME", "action": _Once}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ilsvm",
        description="Fit infinite latent SVMs to your data, and predict with them.",
        epilog="For the options of a command: ilsvm COMMAND --help",
    )
    parser.add_argument("--version", action="version", version=f"ilsvm {version('ilsvm')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example: ilsvm {name} {example}",
            allow_abbrev=False,
        )

    inspect = command("inspect", "show what is read from a file, and how", "clinics.csv")
    inspect.add_argument("file", type=Path, metavar="FILE", help=_FILE_HELP)
    _add_columns(inspect)
    _add_file_options(inspect)

    fit = command(
        "fit",
        "fit a model to every row of a file, and save it",
        "clinics.csv --target outcome --task site --output model.nc",
    )
    fit.add_argument("file", type=Path, metavar="FILE", help=_FILE_HELP)
    fit.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL", help="the file to write"
    )
    fit.add_argument(
        "--keep-rows",
        action="store_true",
        help="save the exact model with its training rows, for your eyes only",
    )
    _add_columns(fit)
    _add_model_options(fit)
    _add_file_options(fit)

    compare = command(
        "compare", "rank our models and their rivals on a file", "clinics.csv --target outcome"
    )
    add = compare.add_argument
    add("file", type=Path, metavar="FILE", help=_FILE_HELP)
    add("-o", "--output", type=Path, metavar="DIR", help="(default: FILE's name + '-comparison')")
    add("--methods", metavar="NAME", help="(default: those that suit and are installed)", **_MANY)
    add("--select-by", metavar="METRIC", help="the score that tunes and ranks (default: as in fit)")
    add("--folds", type=int, default=5, metavar="N", help="held-out folds (default: 5)")
    add("--seed", type=_whole, default=0, metavar="N", help="for the folds (default: 0)")
    add("--cores", type=_whole, metavar="N", help="(default: all)")
    _add_columns(compare)
    _add_file_options(compare)

    predict = command(
        "predict", "write a model's predictions as CSV", "model.nc new.csv > predictions.csv"
    )
    predict.add_argument("model", type=Path, metavar="MODEL", help="a saved model")
    predict.add_argument("file", type=Path, metavar="FILE", help=_FILE_HELP)
    predict.add_argument(
        "--keep", metavar="NAME", help="copy these columns, such as an id, to the output", **_MANY
    )
    predict.add_argument(
        "--scores",
        action="store_true",
        help="add decision values, or probabilities if the model is calibrated",
    )
    predict.add_argument(
        "--probabilities", action="store_true", help="add each class's or label's probability"
    )
    predict.add_argument(
        "--interval",
        type=_share,
        nargs="?",
        const=0.9,
        metavar="COVERAGE",
        help="add a range that should hold this share of the true numbers (default: 0.9)",
    )
    predict.add_argument(
        "--quantiles", type=_share, metavar="LEVEL", help="add these, such as 0.1 0.5 0.9", **_MANY
    )
    predict.add_argument(
        "--thresholds",
        action="store_true",
        help="say yes above the thresholds that fit tuned, in place of 0",
    )
    predict.add_argument(
        "--new-tasks",
        action="store_true",
        help="predict tasks that training never saw, from what the tasks share",
    )
    _add_matching(predict)

    explain = command(
        "explain", "write a page on what a model has learned", "model.nc clinics.csv -o model.html"
    )
    explain.add_argument("model", type=Path, metavar="MODEL", help="a saved model")
    explain.add_argument(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="rows to try it on, as a rule the training file; error bars need them",
    )
    add = explain.add_argument
    add("-o", "--output", type=Path, metavar="PAGE", help="(default: MODEL, ending in .html)")
    add("--refits", type=_whole, default=3, metavar="N", help="folds, or 0 for none (default: 3)")
    add("--row", type=_whole, metavar="N", help="print the reasons for these rows instead", **_MANY)
    add("--against", type=Path, metavar="FILE", help="typical rows for --row (default: FILE)")
    add("--max-inputs", type=_whole, default=50, metavar="N", help="to shuffle (default: 50)")
    add("--seed", type=_whole, default=0, metavar="N", help="for refits and shuffles (default: 0)")
    _add_matching(explain)

    init = command("init", "make a folder in which snakemake runs studies", "my-study")
    init.add_argument("folder", type=Path, metavar="DIR", help="a new or existing folder")
    init.add_argument(
        "--example", action="store_true", help="add a few small tables of synthetic data"
    )
    return parser


def file_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in FILE_OPTIONS}
    return options | {"limits": dict(arguments.limits or [])}


def dataset_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in COLUMN_OPTIONS}
    kind = "regression" if arguments.kind == "gamma" else arguments.kind  # only the model differs
    return file_options(arguments) | options | {"kind": kind}


def _add_columns(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "columns", "A NAME can also be a position counted from 1, or a pattern such as 'gene*'."
    ).add_argument
    add(
        "--target",
        metavar="NAME",
        help="what to predict (default: as the file declares, else a column named target, class "
        "or label, else the last)",
        **_MANY,
    )
    add(
        "--task",
        metavar="NAME",
        action="append",
        help="the column that gives each row's task; repeat it for further grouping factors",
    )
    add("--group", help="rows with one value here are held out together", **_ONE)
    add("--time", help="a date or number; later rows are scored from earlier ones", **_ONE)
    add("--weight", help="how much each row counts, in the fit and in the scores", **_ONE)
    add(
        "--weight-type",
        choices=["counts", "sampling"],
        help="counts act as repeated rows; the scale of sampling weights does not matter "
        "(default: sampling)",
    )
    add("--exposure", help="the time or size behind each count", **_ONE)
    add(
        "--kind",
        choices=["classes", "labels", "regression", "count", "gamma", "ordinal"],
        help="gamma is for positive amounts such as prices (default: one of the first three)",
    )
    add("--ignore", metavar="NAME", help="columns to leave out", **_MANY)
    add("--categorical", metavar="NAME", help="columns whose values are categories", **_MANY)
    add("--numeric", metavar="NAME", help="numbers to use, whatever they look like", **_MANY)


def _add_matching(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", help="the task column (default: as in training)", **_ONE)
    parser.add_argument(
        "--ignore",
        metavar="NAME",
        help="columns that are not features; needed only when they cannot be matched by name",
        **_MANY,
    )
    _add_file_options(parser, "as in training, or else detected")


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "--model",
        choices=["kernel", "paper"],
        help="kernel is non-linear and needs no tuning; paper is iLSVM or MT-iLSVM, to suit the "
        "target (default: kernel, or paper with --C)",
    )
    add(
        "--select-by",
        metavar="METRIC",
        help="the score that is printed, and that C and thresholds are chosen for "
        "(default: accuracy for classes, f1_micro for labels, explained_variance for numbers)",
    )
    add(
        "-C",
        "--C",
        type=_positive,
        metavar="VALUE",
        help="the values to choose from (default: 0.25 0.5 1 2 4; the kernel model needs none)",
        **_MANY,
    )
    add(
        "--folds",
        type=int,
        default=5,
        metavar="N",
        help="for the paper's models; 0 prints no scores (default: 5)",
    )
    add("--seed", type=_whole, default=0, metavar="N", help="for folds and fits (default: 0)")
    add(
        "--set",
        type=_assignment,
        metavar="NAME=VALUE",
        help="other parameters of the estimator, such as alpha=3 joint=false",
        **_MANY,
    )


def _add_file_options(parser: argparse.ArgumentParser, default: str = "detected") -> None:
    add = parser.add_argument_group(f"how the file is written (default: {default})").add_argument
    formats = "csv xlsx arff libsvm matlab npz netcdf parquet feather stata spss sas xport r"
    add("--format", choices=formats.split())
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--header", type=int, metavar="LINE", help="the line of column names, or 0 for none")
    add("--delimiter", metavar="CHAR", help="one character, 'tab' or 'space'")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read 03/04/2023")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1250")
    add("--missing", metavar="VALUE", help="more markers of a missing value, such as -999", **_MANY)
    add(
        "--limits",
        type=_assignment,
        metavar="NAME=N",
        help="change the limit on bytes, rows, columns, cells, tasks, classes or categories",
        **_MANY,
    )


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def _share(text: str) -> float:
    if _positive(text) >= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share below 1, such as 0.9")
    return float(text)


def _whole(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    try:
        return name, json.loads(
            {"True": "true", "False": "false", "None": "null"}.get(value, value)
        )
    except ValueError:
        return name, value
