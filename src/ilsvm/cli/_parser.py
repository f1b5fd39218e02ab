"""The arguments of each command. Nothing heavy is imported, so that --help is quick."""

import argparse
import json
import math
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ilsvm.datasets import FILE_OPTIONS, READING_OPTIONS

_FILE_HELP = (
    "a CSV or other text table, a workbook, or an ARFF, LIBSVM, MATLAB, npz, NetCDF, Parquet, "
    "Feather, Stata, SPSS, SAS or R file"
)


class _Once(argparse.Action):
    """argparse would keep the last of several values in silence."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: Any = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} takes one column, but was given twice")
        setattr(namespace, self.dest, value)


_FLAG: dict[str, Any] = {"action": "store_true"}
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend"}
_ONE: dict[str, Any] = {"metavar": "NAME", "action": _Once}
_NAMES: dict[str, Any] = {"metavar": "NAME", **_MANY}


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

    _add_training_file(command("inspect", "show what is read from a file, and how", "clinics.csv"))

    example = "clinics.csv --target outcome --task site --output model.nc"
    _add_fit(command("fit", "fit a model to every row of a file, and save it", example))

    example = "clinics.csv --target outcome"
    _add_compare(command("compare", "rank our models and their rivals on a file", example))

    example = "model.nc new.csv > predictions.csv"
    _add_predict(command("predict", "write a model's predictions as CSV", example))

    example = "model.nc clinics.csv -o model.html"
    _add_explain(command("explain", "write a page on what a model has learned", example))

    add = command("init", "make a folder in which snakemake runs studies", "my-study").add_argument
    add("folder", type=Path, metavar="DIR", help="a new or existing folder")
    add("--example", action="store_true", help="add a few small tables of synthetic data")
    return parser


def file_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in FILE_OPTIONS}
    return options | {"limits": dict(arguments.limits or [])}


def dataset_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in READING_OPTIONS}
    kind = "regression" if arguments.kind == "gamma" else arguments.kind  # only the model differs
    return options | file_options(arguments) | {"kind": kind}


def _add_fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the file to write")
    add("--keep-rows", help="save the exact model with its rows, for your eyes only", **_FLAG)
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
    about = "the values to choose from (default: 0.25 0.5 1 2 4; the kernel model needs none)"
    add("-C", "--C", type=_positive, metavar="VALUE", help=about, **_MANY)
    about = "for the paper's models; 0 prints no scores (default: 5)"
    add("--folds", type=int, default=5, metavar="N", help=about)
    add("--seed", type=_whole, default=0, metavar="N", help="for folds and fits (default: 0)")
    about = "other parameters of the estimator, such as alpha=3 joint=false"
    add("--set", type=_assignment, metavar="NAME=VALUE", help=about, **_MANY)
    _add_training_file(parser)


def _add_compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="DIR", help="(default: FILE's name + '-comparison')")
    add("--methods", help="(default: those that suit and are installed)", **_NAMES)
    add("--select-by", metavar="METRIC", help="the score that tunes and ranks (default: as in fit)")
    add("--folds", type=int, default=5, metavar="N", help="held-out folds (default: 5)")
    add("--seed", type=_whole, default=0, metavar="N", help="for the folds (default: 0)")
    add("--cores", type=_whole, metavar="N", help="(default: all)")
    _add_training_file(parser)


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a saved model")
    add("file", type=Path, metavar="FILE", help=_FILE_HELP)
    add("--keep", help="copy these columns, such as an id, to the output", **_NAMES)
    add("--scores", help="add decision values, or a calibrated model's probabilities", **_FLAG)
    add("--probabilities", help="add each class's or label's probability", **_FLAG)
    about = "add a range that should hold this share of the true numbers (default: 0.9)"
    add("--interval", type=_share, nargs="?", const=0.9, metavar="COVERAGE", help=about)
    add("--quantiles", type=_share, metavar="LEVEL", help="add these, such as 0.1 0.5 0.9", **_MANY)
    add("--thresholds", help="say yes above the thresholds that fit tuned, in place of 0", **_FLAG)
    add("--new-tasks", help="predict tasks that training never saw, from what tasks share", **_FLAG)
    _add_matching(parser)


def _add_explain(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a saved model")
    about = "rows to try it on, as a rule the training file; error bars need them"
    add("file", type=Path, nargs="?", metavar="FILE", help=about)
    add("-o", "--output", type=Path, metavar="PAGE", help="(default: MODEL, ending in .html)")
    add("--refits", type=_whole, default=3, metavar="N", help="folds, or 0 for none (default: 3)")
    add("--row", type=_whole, metavar="N", help="print the reasons for these rows instead", **_MANY)
    add("--against", type=Path, metavar="FILE", help="typical rows for --row (default: FILE)")
    add("--max-inputs", type=_whole, default=50, metavar="N", help="to shuffle (default: 50)")
    add("--seed", type=_whole, default=0, metavar="N", help="for refits and shuffles (default: 0)")
    _add_matching(parser)


def _add_training_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=_FILE_HELP)
    about = "A NAME can also be a position counted from 1, or a pattern such as 'gene*'."
    add = parser.add_argument_group("columns", about).add_argument
    default = "as the file declares, else a column named target, class or label, else the last"
    add("--target", help=f"what to predict (default: {default})", **_NAMES)
    about = "the column that gives each row's task; repeat it for further grouping factors"
    add("--task", metavar="NAME", action="append", help=about)
    add("--group", help="rows with one value here are held out together", **_ONE)
    add("--time", help="a date or number; later rows are scored from earlier ones", **_ONE)
    add("--weight", help="how much each row counts, in the fit and in the scores", **_ONE)
    about = "counts act as repeated rows; the scale of sampling weights does not matter"
    add("--weight-type", choices=["counts", "sampling"], help=f"{about} (default: sampling)")
    add("--exposure", help="the time or size behind each count; it implies --kind count", **_ONE)
    add(
        "--kind",
        choices=["classes", "labels", "regression", "count", "gamma", "ordinal"],
        help="gamma is for positive amounts such as prices (default: one of the first three)",
    )
    add("--ignore", help="columns to leave out", **_NAMES)
    add("--categorical", help="columns whose values are categories", **_NAMES)
    add("--numeric", help="numbers to use, whatever they look like", **_NAMES)
    _add_file_options(parser, "detected")


def _add_matching(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", help="the task column (default: as in training)", **_ONE)
    add("--ignore", help="columns that are not features, if names cannot tell them", **_NAMES)
    _add_file_options(parser, "as in training, or else detected")


def _add_file_options(parser: argparse.ArgumentParser, default: str) -> None:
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
    about = "change the limit on bytes, rows, columns, cells, tasks, classes or categories"
    add("--limits", type=_assignment, metavar="NAME=N", help=about, **_MANY)


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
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
    as_json = {"True": "true", "False": "false", "None": "null"}.get(value, value)
    try:
        return name, json.loads(as_json)
    except ValueError:
        return name, value
