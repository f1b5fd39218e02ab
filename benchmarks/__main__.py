"""Run the named groups of benchmarks, or all of them, and print a Markdown table."""

import argparse
import os

for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"


def main() -> None:
    from ilsvm.datasets import DataError

    from . import (
        answers,
        duals,
        fits,
        graph,
        kernel,
        reading,
        sampler,
        saving,
        scale,
        trust,
        workflow,
    )

    groups = {
        "binary": duals.binary,
        "multiclass": duals.multiclass,
        "labels": fits.labels,
        "school": fits.school,
        "classes": fits.classes,
        "gibbs-speed": sampler.speed,
        "gibbs-planted": sampler.planted,
        "gibbs-labels": sampler.labels,
        "gibbs-school": sampler.school,
        "gibbs-classes": sampler.classes,
        "growth": scale.growth,
        "flickr": scale.flickr,
        "large": scale.large,
        "reading": reading.reading,
        "workflow": workflow.overhead,
        "explanation": answers.coverage,
        "commands": answers.commands,
        "graph": graph.few_labels,
        "kernel-small": kernel.small,
        "kernel-threads": kernel.threads,
        "kernel-growth": kernel.growth,
        "kernel-predicting": kernel.predicting,
        "saving-cost": saving.cost,
        "saving-growth": saving.growth,
        "kernel-selection": trust.selection,
        "kernel-intervals": trust.intervals,
        "kernel-effects": trust.effects,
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
