"""The generic profile's status script, against what OpenPBS's qstat prints."""

import os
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
