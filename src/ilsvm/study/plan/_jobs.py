"""The unit that the planner makes and Snakemake runs."""

import json
from dataclasses import dataclass, field

from ilsvm._util.digests import digest
from ilsvm._util.files import Json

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
    # A report's key is inside the file, since its rule is declared before the study is planned.
    "report": "results/{study}/.report-made",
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
    # Stands for the spec in the key, where many jobs would hash much the same one.
    spec_digest: str | None = None

    def __post_init__(self) -> None:
        self.key = digest(self.stage, self.wildcards, self.spec_digest or self.spec, self.inputs)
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
        if not self.resources.is_small or (self.stage == "tune" and self.spec["tuning"]):
            return None
        return "small-fit" if self.stage == "sweep" else f"small-{self.stage}"

    @property
    def has_receipt(self) -> bool:
        return self.stage not in ("report", "check")
