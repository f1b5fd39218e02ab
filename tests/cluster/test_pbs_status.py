"""The generic profile, against stand-ins that print what OpenPBS's commands do."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "workflow/profiles/generic/status.sh"
NO_HISTORY = 'echo "qstat: PBS is not configured to maintain job history" >&2'
FINISHED = (
    'echo "qstat: 7.pbs Job has finished, use -x or -H to obtain historical job information" >&2; '
    "exit 35"
)
DOWN = 'echo "qstat: cannot connect to server pbs (errno=15010)" >&2; exit 2'


def status(folder, plain, with_history):
    qstat = folder / "qstat"
    qstat.write_text(f'#!/bin/bash\nif [ "$1" = -x ]; then {with_history}; else {plain}; fi\n')
    qstat.chmod(0o755)
    env = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", SCRIPT, "7.pbs"], cwd=folder, env=env, capture_output=True)
    return done.stdout.decode().strip() if done.returncode == 0 else "stop"


@pytest.mark.parametrize(
    ("plain", "with_history", "expected"),
    [
        ("echo '  job_state = Q'", NO_HISTORY, "running"),
        ("echo 'qstat: Unknown Job Id 7.pbs' >&2; exit 153", NO_HISTORY, "success"),
        (FINISHED, "printf '  job_state = F\\n  Exit_status = 0\\n'", "success"),
        (FINISHED, "printf '  job_state = F\\n  Exit_status = 271\\n'", "failed"),
        (FINISHED, "echo '  job_state = F'", "failed"),  # deleted while it queued
        (FINISHED, DOWN, "running"),
    ],
)
def test_each_answer(tmp_path, plain, with_history, expected):
    assert status(tmp_path, plain, with_history) == expected


def test_a_silent_server_is_asked_again_for_an_hour(tmp_path):
    assert status(tmp_path, DOWN, DOWN) == "running"
    [since] = (tmp_path / ".snakemake").iterdir()
    os.utime(since, (0, 0))
    assert status(tmp_path, DOWN, DOWN) == "stop"
    assert status(tmp_path, "echo '  job_state = R'", DOWN) == "running"
    assert status(tmp_path, DOWN, DOWN) == "running"


@pytest.mark.slow
def test_without_history_a_lost_job_is_resubmitted_and_small_jobs_take_turns(project):
    scripts = {
        # The first job is lost; the second runs at once.
        "qsub": '[ ! -e qsub.log ] || bash "${@: -1}" >job.log 2>&1; echo "$*" >>qsub.log; echo 7',
        "qstat": "echo 'qstat: Unknown Job Id 7' >&2; exit 153",
    }
    for name, script in scripts.items():
        project.write(name, f"#!/bin/bash\n{script}\n")
        (project.folder / name).chmod(0o755)
    project.env["PATH"] = f"{project.folder}:{project.env['PATH']}"
    project.config["datasets"]["more"] = {"train": "my data.csv", "target": ["a"]}
    project.study["datasets"].append("more")
    prompt = ["--latency-wait", "1", "--seconds-between-status-checks", "1"]
    project.run("--profile", "profiles/generic", *prompt, "--until", "read", cores=8)
    requests = re.findall(r"ncpus=(\d+):mem=(\d+)mb", (project.folder / "qsub.log").read_text())
    assert requests == [("1", "1001"), ("1", "2002")]
    assert len(list(project.folder.glob("results/cache/*/data-*.npz"))) == 2
