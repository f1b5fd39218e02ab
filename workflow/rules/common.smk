# A cached file's name holds a `key`: a digest of the settings, inputs and code of its job. So studies
# share the jobs that they agree on, and `PLAN` can look up a job's settings by its key.
import json
import re
import shlex
import shutil
import sys
import time
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

import ilsvm
from ilsvm.study import WORKFLOW, ConfigError, StudyError, use_environment
from ilsvm.study.plan import (
    Plan,
    cache_usage,
    check_slurm,
    layout,
    mark_outdated,
    repair,
    take_lock,
)

STARTED = time.time()
ENVIRONMENT = str(WORKFLOW.parent / "envs" / "ilsvm.yaml")
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# A conda environment has the libraries, and finds ilsvm itself through a link in this folder.
LINKS = Path(".snakemake", "ilsvm").resolve()
if USES_CONDA:
    use_environment(ENVIRONMENT)

try:
    PLAN = Plan(config)
except ConfigError as error:
    raise WorkflowError(str(error)) from None

# `table1` to `table4` and `figure2` belong to the default study, if you have set one.
PAPER_STUDY = PLAN.config.default_study
if PAPER_STUDY == "quick":
    PAPER_STUDY = "reproduce"

# What this run's targets have asked for, by study and by table or figure. Nothing else is planned.
STUDIES = {}


# The cluster profiles allow one `turn` within each cluster job.
resource_scopes:
    turn="local",


wildcard_constraints:
    dataset="[^/]+",
    method="[^/]+",
    study="(reference/)?[^/]+",
    name="[^/]+",
    key="[0-9a-f]{16}",


# One job's files, settings and resources


def needed(pattern):
    """Those of the job's inputs that match. `*` stands for the key of an earlier job."""
    return lambda wildcards: [
        path
        for path in PLAN.job(wildcards).inputs
        if Path(path).match(pattern.format(**wildcards))
    ]


def sources(wildcards):
    """Downloads, your own files, or recorded cubes. The key holds their checksums, not dates."""
    paths = PLAN.job(wildcards).inputs
    # Snakemake would take <word> in a name for a variable. The job says if such a file is missing.
    return [ancient(p) for p in paths if "<" not in p and "results/cache" not in p]


def as_setting(name, value):
    return json.dumps({name: value}).replace("<", "\\u003c")


def setting(name):
    return lambda wildcards: as_setting(name, PLAN.job(wildcards).spec[name])


def job(arguments, into=">{log:q} 2>&1"):
    """The command of a stage in ilsvm/_job.py, which reads the rule's `params` as JSON."""
    python = shlex.join(["exec", sys.executable])
    if USES_CONDA:
        python = f"PYTHONPATH={shlex.quote(str(LINKS))} exec python"
    python = python.replace("{", "{{").replace("}", "}}")
    return f"{python} -m ilsvm._job {arguments} < <(printf '%s\\n' {{params:q}}) {into}"


def job_threads(wildcards):
    return PLAN.job(wildcards).resources.threads


def job_memory(wildcards, attempt):
    return PLAN.job(wildcards).resources.mem_mb * 2 ** (attempt - 1)


def job_minutes(wildcards, attempt):
    return PLAN.job(wildcards).resources.runtime * 2 ** (attempt - 1)


def job_group(wildcards):
    return PLAN.job(wildcards).group


def download_path(name):
    return Path(PLAN.config.data_dir, name).as_posix()


def download_setting(name):
    return lambda wildcards: as_setting(
        name, PLAN.downloads[download_path(wildcards.file)][name]
    )


# Studies, and their tables and figures


def plan_study(name, shown=""):
    try:
        return PLAN.study(name, shown)
    except ConfigError as error:
        # Snakemake would bury an input function's message in a traceback.
        sys.exit(str(error))


def planned(name, shown=""):
    """The plan of something that this run makes, once its cached files have been checked."""
    study = plan_study(name, shown)
    # A cluster job reads this file again, and must not undo what its siblings wrote.
    if study not in STUDIES.values() and workflow.is_main_process:
        STUDIES[name, shown] = study
        lift_default_rate_limit()
        for damaged in repair(study, PLAN.config.retry):
            logger.warning(f"{damaged} is missing or damaged, and will be made again.")
        for reason, methods in study.refitted.items():
            listed = "; ".join(f"{m} on {', '.join(on)}" for m, on in methods.items())
            logger.warning(f"Not taken from the record, since {reason}: {listed}.")
    return study


def whole_drawing(wildcards):
    return planned(wildcards.study).draw.output


def smallest_drawing(wildcards):
    """The whole study's if it is at hand, or else one that fits only what this file needs."""
    whole = Path(plan_study(wildcards.study).draw.output)
    if (wildcards.study, "") in STUDIES or any(whole.glob(f"*/{wildcards.name}.*")):
        return whole_drawing(wildcards)
    return planned(wildcards.study, wildcards.name).draw.output


def name_of(drawing):
    """These outputs have no key in their names, so it takes a param to tell that they are stale."""
    return lambda wildcards: as_setting("drawing", drawing(wildcards))


def drawn(pattern):
    """Which tables and figures a study has is known only once its scores are."""

    def files(wildcards):
        key = planned(wildcards.study).draw.key
        folder = Path(checkpoints.draw.get(study=wildcards.study, key=key).output[0])
        names = sorted(path.relative_to(folder) for path in folder.glob(pattern))
        return [f"results/{wildcards.study}/{name}" for name in names]

    return files


def pdf_if_possible(wildcards):
    has_tables = drawn("paper.tex")(wildcards) and shutil.which("pdflatex")
    return f"results/{wildcards.study}/paper.pdf" if has_tables else []


def study_files(name):
    return lambda wildcards: [*planned(name).targets(), f"results/{name}/report.html"]


def default_study(wildcards):
    return study_files(PLAN.config.default_study)(wildcards)


def study_cubes(name):
    return lambda wildcards: list(planned(name).cubes.values())


def record_setting(study, name):
    return lambda wildcards: as_setting(name, planned(study).record[name])


def recorded_setting(name):
    """A setting of each recorded study's drawing."""
    return lambda wildcards: as_setting(
        name, {s: planned(f"reference/{s}").draw.spec[name] for s in PLAN.recorded}
    )


def cache_setting(wildcards):
    whole = Plan({k: v for k, v in config.items() if not k.startswith("only_")})
    asked = {"prune": PLAN.config.prune, "studies": list(whole.config.studies)}
    return json.dumps(cache_usage(whole) | asked)


# Around a run


def lift_default_rate_limit():
    """Under a limit, each finished job leaves one more timer, and hundreds keep a core busy."""
    settings = workflow.scheduling_settings
    limit = settings and settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        settings.max_jobs_per_timespan = None


def start_run():
    jobs = list(workflow.dag.needrun_jobs())
    try:
        take_lock()
        if workflow.executor_plugin.name == "slurm":
            check_slurm(dict(job.resources.items()) for job in jobs if not job.is_local)
    except StudyError as error:
        raise WorkflowError(str(error)) from None
    for job in jobs:
        if job.name == "report":
            mark_outdated(job.output.page)
    if USES_CONDA:
        LINKS.mkdir(exist_ok=True)
        (LINKS / "ilsvm").unlink(missing_ok=True)
        (LINKS / "ilsvm").symlink_to(Path(ilsvm.__file__).parent)


def print_summaries():
    for (name, shown), study in STUDIES.items():
        if shown:
            outcome = Path(study.draw.output, "outcome.json").read_text()
            print(f"\n{json.loads(outcome)['summary']}\nWritten to results/{name}/\n")
        elif study.parts and (summary := Path(study.check.output)).exists():
            if summary.stat().st_mtime > STARTED - 1:
                print(f"\n{summary.read_text(encoding='utf-8')}\n")
