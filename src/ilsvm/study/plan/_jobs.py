"""The unit that the planner makes and Snakemake runs."""

from dataclasses import dataclass, field

from ilsvm._util.digests import digest
from ilsvm._util.files import Json

from ._resources import Resources

CACHE = "results/cache"
# Each rule's output. `key` is a digest of everything that the job depends on, so a change leads to
# a new file, and undoing it leads back to the old one.
OUTPUTS = {
    "read": CACHE + "/{dataset}/data-{key}.npz",
    "split": CACHE + "/{dataset}/splits-{key}.npz",
    "tune": CACHE + "/{dataset}/{method}/tune-{key}.json",
    "fit": CACHE + "/{dataset}/{method}/fit-{key}.json",
    "sweep": CACHE + "/{dataset}/{method}/sweep-{key}.json",
    "pictures": CACHE + "/{dataset}/pictures-{key}.json",
    "cube": CACHE + "/{dataset}/cube-{key}.nc",
    "draw": CACHE + "/reports/{study}/drawn-{key}",
    "export": "results/{study}/.export-{key}",
    "check": "results/{study}/.check-{key}",
}


@dataclass
class Job:
    """`spec` holds the rule's `params`, and its named lists of files."""

    stage: str
    wildcards: dict[str, str]
    spec: Json
    inputs: list[str]
    resources: Resources = field(default_factory=Resources)

    def __post_init__(self) -> None:
        self.key = digest(self.stage, self.wildcards, self.spec, self.inputs)
        self.output = OUTPUTS[self.stage].format(**self.wildcards, key=self.key)

    @property
    def group(self) -> str | None:
        """Small jobs share a cluster job, with others that they cannot be waiting for."""
        if not self.resources.is_small or (self.stage == "tune" and self.spec["choices"]):
            return None
        shared = {"read": "prepare", "split": "prepare", "sweep": "fit"}
        return f"small-{shared.get(self.stage, self.stage)}"
