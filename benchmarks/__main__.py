"""Run the named groups of benchmarks, or all of them, and print a Markdown table."""

import argparse
import os

for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"


def main() -> None:
    from ilsvm.datasets import DataError

    from . import answers, duals, fits, graph, kernel, reading, scale, workflow

    groups = {
        "binary": duals.binary,
        "multiclass": duals.multiclass,
        "labels": fits.labels,
        "school": fits.school,
        "classes": fits.classes,
        "growth": scale.growth,
        "flickr": scale.flickr,
        "large": scale.large,
        "reading": reading.reading,
        "workflow": workflow.overhead,
        "explanation": answers.coverage,
        "commands": answers.commands,
        "graph": graph.few_labels,
        "kernel-rivals": kernel.rivals,
        "kernel-school": kernel.school,
        "kernel-growth": kernel.growth,
        "kernel-large": kernel.large,
        "kernel-selection": kernel.selection,
        "kernel-new-tasks": kernel.new_tasks,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(groups))
    names = parser.parse_args().groups or list(groups)
    if unknown := set(names) - set(groups):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    print("| Work | Ours | Beside | Ratio |\n|---|---|---|---|")
    for name in names:
        try:
            for row in groups[name]():
                print(f"| {' | '.join(row)} |", flush=True)
        except (DataError, ModuleNotFoundError) as error:
            print(f"| {name} | not run: {error} | | |", flush=True)


if __name__ == "__main__":
    main()
