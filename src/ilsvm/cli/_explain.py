"""`ilsvm explain`: one page on what a saved model has learned."""

import argparse
from typing import Any

from ilsvm.explain import explain_model
from ilsvm.explain.parts import our_parts
from ilsvm.storage import load_model

from ._files import check_output, open_model
from ._messages import say


def run(arguments: argparse.Namespace) -> None:
    page = arguments.output or arguments.model.with_suffix(".html")
    check_output(page, "model.html", arguments.model, arguments.file)
    try:
        our_parts(load_model(arguments.model))
    except TypeError as error:
        raise ValueError(f"{arguments.model}: {error}") from None
    rows: dict[str, Any] = {}
    if arguments.file is not None:
        inputs = open_model(arguments.model).read(arguments, targets=True)
        rows = {"X": inputs.X, "y": inputs.y, "task": inputs.task, "group": inputs.group}
        if inputs.y is None:
            say(f"{arguments.file} lacks the model's targets, so nothing is scored or refitted.")
    settings = {"refits": arguments.refits, "max_inputs": arguments.max_inputs}
    found = explain_model(arguments.model, **rows, **settings, random_state=arguments.seed)
    for note in found.notes:
        say(note)
    found.save(page)
    say(f"Wrote {page}." + " Add the training FILE for effects and error bars." * (not rows))
