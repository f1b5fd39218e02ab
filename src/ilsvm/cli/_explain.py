"""`ilsvm explain`: one page on what a saved model has learned, or the reasons for some rows."""

import argparse
import math
from typing import Any

from ilsvm.explain import explain_model, explain_rows
from ilsvm.explain.parts import our_parts
from ilsvm.storage import load_model

from ._files import check_output, open_model
from ._messages import say

_MOST_REASONS = 10


def run(arguments: argparse.Namespace) -> None:
    page = arguments.output or arguments.model.with_suffix(".html")
    if not arguments.row:
        check_output(page, "model.html", arguments.model, arguments.file)
    try:
        our_parts(load_model(arguments.model))
    except TypeError as error:
        raise ValueError(f"{arguments.model}: {error}") from None
    if arguments.row:
        return _print_reasons(arguments)
    if arguments.against:
        raise ValueError("--against goes with --row.")
    model, rows = arguments.model, dict[str, Any]()
    if arguments.file is not None:
        saved = open_model(arguments.model)
        model, inputs = saved.model, saved.read(arguments, arguments.file, targets=True)
        rows = {"X": inputs.X, "y": inputs.y, "task": inputs.task, "group": inputs.group}
        rows |= {"sample_weight": inputs.weight, "exposure": inputs.exposure, "time": inputs.time}
        if inputs.y is None:
            say(f"{arguments.file} lacks the model's targets, so nothing is scored or refitted.")
    settings = {"refits": arguments.refits, "max_inputs": arguments.max_inputs}
    found = explain_model(model, **rows, **settings, random_state=arguments.seed)
    for note in found.notes:
        say(note)
    found.save(page)
    say(f"Wrote {page}." + " Add the training FILE for effects and error bars." * (not rows))


def _print_reasons(arguments: argparse.Namespace) -> None:
    if arguments.file is None or arguments.output:
        raise ValueError("--row needs a FILE, and prints its answer, so it takes no --output.")
    saved = open_model(arguments.model)
    own = saved.read(arguments, arguments.file)
    typical = saved.read(arguments, arguments.against) if arguments.against else own
    if not all(1 <= number <= own.X.shape[0] for number in arguments.row):
        raise ValueError(f"--row takes numbers from 1 to {own.X.shape[0]} for {arguments.file}.")
    rows = [number - 1 for number in arguments.row]
    found = explain_rows(
        saved.model,
        own.X[rows],
        typical.X,
        task=None if own.task is None else own.task[rows],
        background_task=typical.task,
        max_inputs=arguments.max_inputs,
        random_state=arguments.seed,
    )
    scales = dict.fromkeys(found["output"], found.attrs["scale"])
    for output, family in zip(scales, saved.parts.traits.families, strict=False):
        if family == "binary" and scales[output] == "prediction":
            scales[output] = "probability"
        elif saved.columns.get("exposure"):
            scales[output] += f" for one unit of {saved.columns['exposure']}"
    if saved.columns.get("kind") == "classes":  # only the class that is predicted
        found = found[found["prediction"] == found.groupby("row")["prediction"].transform("max")]
    for (row, output), table in found.groupby(["row", "output"], sort=False):
        prediction, baseline = table[["prediction", "baseline"]].iloc[0]
        size = table["contribution"].abs().max() or 1.0
        style = f"z.{min(max(2 - math.floor(math.log10(size)), 0), 8)}f"
        print(
            f"Row {arguments.row[row]}, {output}: the {scales[output]} is {prediction:{style}}, "
            f"against {baseline:{style}} on average in {arguments.against or arguments.file}."
        )
        lines = [
            (f"{name} = {value}" if value else name, share)
            for name, value, share in table[["input", "value", "contribution"]].to_numpy()
        ]
        if len(rest := lines[_MOST_REASONS:]) > 1:
            lines[_MOST_REASONS:] = [(f"{len(rest)} more", sum(share for _, share in rest))]
        for words, share in lines:
            print(f"  {format(share, '+' + style):>10}  {words}")
