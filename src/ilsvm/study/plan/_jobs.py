"""The unit that the planner makes and Snakemake runs."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from ilsvm._util.digests import digest
from ilsvm._util.files import Json, read_json

from ._resources import Resources

CACHE = "results/cache"
# Each stage's output, by wildcard. `key` is a digest of everything that the job depends on, so a
# change leads to a new file, and undoing it leads back to the old one.
OUTPUTS = {
    "prepare": CACHE + "/{dataset}/prepared-{key}",
    "tune": CACHE + "/{dataset}/{method}/tune-{key}.json",
    "fit": CACHE + "/{dataset}/{method}/fit-{key}.json",
    "sweep": CACHE + "/{dataset}/{method}/sweep-{key}.json",
    "pictures": CACHE + "/{dataset}/{method}/pictures-{key}.json",
    "cube": CACHE + "/{dataset}/cube-{key}.nc",
    "export": "results/{study}/.export-{key}",
    "report": "results/{study}/.report-{key}",
    "check": "results/{study}/.check-{key}",
}
PREPARED = (".data.npz", ".splits.npz")
# The kinds of problem that a study's `rank_by` tells apart.
JOBS = ("classes", "labels", "targets", "task-classes", "task-regression", "regression")


@dataclass
class Job:
    stage: str
    wildcards: dict[str, str]
    spec: Json
    inputs: list[str]
    resources: Resources = field(default_factory=Resources)

    def __post_init__(self) -> None:
        self.key = digest(self.stage, self.wildcards, self.spec, self.inputs)
        self.output = OUTPUTS[self.stage].format(**self.wildcards, key=self.key)

    @property
    def outputs(self) -> list[str]:
        return [self.output + end for end in (PREPARED if self.stage == "prepare" else [""])]

    @property
    def argument(self) -> str:
        return json.dumps(self.spec, separators=(",", ":"))

    @property
    def group(self) -> str | None:
        """Small jobs share a cluster job, with others that they cannot be waiting for."""
        if not self.resources.is_small or self.spec.get("reuse"):
            return None
        return "small-fit" if self.stage == "sweep" else f"small-{self.stage}"

    def forget_failures(self) -> None:
        """Make the job run again if it recorded a failure. Its finished fits stay cached."""
        path = Path(self.output)
        if path.suffix == ".json" and path.exists() and read_json(path).get("failed"):
            path.unlink()
