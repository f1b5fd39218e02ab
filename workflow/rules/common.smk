import json
import re
import shlex
import sys
import time
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger
from snakemake.resources import Resource

from ilsvm.study import ConfigError, StudyError, start_launcher
from ilsvm.study.plan import (
    OUTPUTS,
    PREPARED,
    Plan,
    cache_usage,
    check_slurm,
    mark_outdated,
    repair,
    report_files,
    take_lock,
)

STARTED = time.time()
SLURM_NAMES = {"slurm_account", "slurm_partition", "qos", "reservation", "constraint"}

try:
    PLAN = Plan(config)
except ConfigError as error:
    raise WorkflowError(str(error)) from None

# The studies that this run's targets have asked for. No other is planned.
STUDIES = {}


# The cluster profiles allow one `turn` within each cluster job.
resource_scopes:
    turn="local",


wildcard_constraints:
    dataset="[^/]+",
    method="[^/]+",
    study="[^/]+",
    key="[0-9a-f]{16}",


def planned(name):
    if name not in STUDIES:
        try:
            STUDIES[name] = study = PLAN.studies[name]
        except ConfigError as error:
            # Snakemake would bury an input function's message in a traceback.
            sys.exit(str(error))
        # A cluster job reads this file again, and must not undo what its siblings wrote.
        if workflow.is_main_process:
            for damaged in repair(study.jobs.values(), PLAN.config.retry):
                logger.warning(
                    f"{damaged} is missing or damaged, and will be made again."
                )
            for reason, methods in study.refitted.items():
                listed = [
                    f"{method} on {', '.join(sets)}" for method, sets in methods.items()
                ]
                logger.warning(
                    f"Not taken from the record, since {reason}: {'; '.join(listed)}."
                )
    return STUDIES[name]


def stage(arguments):
    """Jobs run in the interpreter that runs Snakemake, whose library versions their keys hold."""
    python = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
    # The job's description can be longer than an argument may be.
    return f"{python} -m ilsvm._job <<<{{params.spec:q}} {arguments}"


def made_by(*stages):
    """The outputs of these rules that a job reads. Their names hold keys, which the plan knows."""
    return lambda wildcards: PLAN.made_by(PLAN.job(wildcards), stages)


def downloads_and_own_files(wildcards):
    """Their checksums are in the job's key, so their dates do not matter."""
    return [ancient(path) for path in PLAN.job(wildcards).inputs]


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
    return lambda wildcards: planned(name).targets()


def report_inputs(name, stage):
    return lambda wildcards: PLAN.made_by(planned(name).report, (stage,))


def report_spec(name):
    return lambda wildcards: planned(name).report.argument


def record_spec(name):
    return lambda wildcards: json.dumps(planned(name).record)


def default_study(wildcards):
    return planned(PLAN.config.default_study).targets()


def constant(value):
    """Keeps Snakemake from reading braces in a value as wildcards."""
    return lambda wildcards: value


def cache_spec(wildcards):
    whole = Plan(
        {key: value for key, value in config.items() if not key.startswith("only_")}
    )
    asked = {"prune": PLAN.config.prune, "studies": list(whole.studies)}
    return json.dumps(cache_usage(whole) | asked)


def keep_numeric_names():
    """Snakemake reads the account 123456 as an amount, and adds it up over a group of jobs."""
    for each in workflow.rules:
        for name in SLURM_NAMES & each.resources.keys():
            if (given := str(each.resources[name].raw)).isdecimal():
                each.resources[name] = Resource(name, given)


def drop_default_rate_limit():
    """With a rate limit, each finished job leaves the scheduler one more timer that never stops.

    After some hundred jobs they keep a core busy. No run of ours nears the default limit.
    """
    limit = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def start_run():
    drop_default_rate_limit()
    jobs = list(workflow.dag.needrun_jobs())
    try:
        take_lock()
        if workflow.executor_plugin.name == "slurm":
            check_slurm(dict(job.resources.items()) for job in jobs if not job.is_local)
    except StudyError as error:
        raise WorkflowError(str(error)) from None
    outputs = {str(path) for job in jobs for path in job.output}
    for name, study in STUDIES.items():
        if study.report.output in outputs:
            mark_outdated(name)
    if workflow.executor_plugin.name == "local":
        start_launcher()


def print_summaries():
    for study in STUDIES.values():
        summary = Path(study.check.output)
        if summary.exists() and summary.stat().st_mtime > STARTED - 1:
            print(f"\n{summary.read_text(encoding='utf-8')}\n")
