"""Checks before the first SLURM job. The plugin hangs if a group of jobs fails them later."""

import logging
import re
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any

from .._errors import StudyError

_CLUSTER_KEYS = ("slurm_cluster", "cluster", "clusters")


def check_slurm(requests: Iterable[Mapping[str, Any]]) -> None:
    """`requests` holds the resources of each job that will be submitted."""
    places = {
        (
            str(request.get("slurm_account") or ""),
            str(request.get("slurm_partition") or ""),
            next((str(request[key]) for key in _CLUSTER_KEYS if request.get(key)), ""),
        )
        for request in requests
    }
    for accounts, partition, cluster in sorted(places):
        for account in re.findall(r"[^,\s]+", accounts):
            _check_account(account)
        # Listing partitions, unlike a trial submission, meets no site's rules on job sizes.
        known = _partitions(cluster)
        for name in filter(None, partition.split(",")):
            if name not in known:
                raise StudyError(
                    f"SLURM has no partition {name!r}; it has {', '.join(known)}. "
                    "Correct slurm_partition in the profile."
                )


def _check_account(account: str) -> None:
    from snakemake_executor_plugin_slurm.accounts import validate_account

    try:
        validate_account(account, logging.getLogger(__name__))
    except Exception as error:
        raise StudyError(
            f"SLURM cannot confirm the account {account!r}. Correct slurm_account in the profile, "
            f"or remove it if the cluster keeps no accounts.\n{error}"
        ) from None


def _partitions(cluster: str) -> list[str]:
    command = ["sinfo", "--all", "--noheader", "--format=%R"]
    command += [f"--clusters={cluster}"] if cluster else []
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    except (OSError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "stderr", None) or error
        raise StudyError(f"sinfo cannot list SLURM's partitions: {cause}") from None
