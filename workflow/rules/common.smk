import json
import re
import shlex
import sys
import time
from pathlib import Path

from snakemake.exceptions import WorkflowError

from ilsvm.study import WORKFLOW
from ilsvm.study._errors import ConfigError
from ilsvm.study.plan._jobs import OUTPUTS
from ilsvm.study.plan._lock import take_lock
from ilsvm.study.plan._plan import REFERENCE, Plan

STARTED = time.time()
# Jobs run in the interpreter that runs Snakemake, and ENVIRONMENT says what it must hold.
ENVIRONMENT = str(WORKFLOW.parents[1] / "environment.yml")

try:
    PLAN = Plan(config)
except ConfigError as error:
    raise WorkflowError(str(error)) from None

# A cluster job reads this file again, and must not undo what its siblings wrote.
if PLAN.config.retry and workflow.is_main_process:
    for planned in PLAN.jobs.values():
        planned.forget_failures()


wildcard_constraints:
    dataset="[^/]+",
    method="[^/]+",
    study="[^/]+",
    key="[0-9a-f]{16}",


def stage(arguments):
    python = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
    # The job's description can be longer than an argument may be.
    return f"{python} -m ilsvm._job <<<{{params.spec:q}} {arguments}"


def job_inputs(wildcards):
    return PLAN.job(wildcards).inputs


def source_files(wildcards):
    """Their checksums are in the job's key, so their dates do not matter."""
    return [ancient(path) for path in job_inputs(wildcards)]


def job_spec(wildcards):
    return PLAN.job(wildcards).argument


def download_spec(wildcards):
    return json.dumps(PLAN.downloads[download_path(wildcards.file)])


def download_path(name):
    return Path(PLAN.config.data_dir, name).as_posix()


def job_threads(wildcards):
    return PLAN.job(wildcards).resources.threads


def job_memory(wildcards, attempt):
    return PLAN.job(wildcards).resources.mem_mb * 2 ** (attempt - 1)


def job_minutes(wildcards, attempt):
    return PLAN.job(wildcards).resources.runtime * 2 ** (attempt - 1)


def job_group(wildcards):
    return PLAN.job(wildcards).group


def study_targets(name):
    return lambda wildcards: PLAN.studies[name].targets()


def default_study(wildcards):
    return PLAN.studies[PLAN.config.default_study].targets()


def constant(value):
    """Keeps Snakemake from reading braces in a value as wildcards."""
    return lambda wildcards: value


def print_summaries():
    for study in PLAN.studies.values():
        summary = Path(study.check.output)
        if summary.exists() and summary.stat().st_mtime > STARTED - 1:
            print(f"\n{summary.read_text(encoding='utf-8')}\n")
