"""The shipped profiles, on the real SLURM that `make test-cluster` starts."""

import os
import re
import subprocess

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("ILSVM_TEST_SLURM"), reason="needs the SLURM of `make test-cluster`"
)

PROMPT = ["--seconds-between-status-checks", "1", "--max-status-checks-per-second", "10"]
# The test cluster keeps no accounts.
SLURM = ["--slurm-status-command", "squeue"]
SLURM += ["--slurm-init-seconds-before-status-checks", "2"]
OUT_OF_MEMORY_ONCE = """
if len(y) == 60 and not Path("was-hit").exists():
    Path("was-hit").touch()
    raise MemoryError
"""
CANCELLED_ONCE = """
if not Path("was-hit").exists():
    Path("was-hit").touch()
    os.system("scancel --signal=KILL --full $SLURM_JOB_ID")
    time.sleep(60)
"""
QSUB = """
echo "$*" >>qsub.log
exec sbatch --parsable "${@: -1}"
"""
# A server that keeps no job history, as is OpenPBS's default.
QSTAT = """
case $(squeue --noheader --states=all --jobs="${@: -1}" --format=%T) in
    COMPLETED | FAILED | CANCELLED) echo "qstat: Unknown Job Id ${@: -1}" >&2; exit 153 ;;
    *) echo '    job_state = R' ;;
esac
"""


def stand_in(project, **scripts):
    (project.folder / "bin").mkdir()
    for name, script in scripts.items():
        project.write(f"bin/{name}", f"#!/bin/bash\n{script}")
        (project.folder / "bin" / name).chmod(0o755)
    project.env["PATH"] = f"{project.folder / 'bin'}:{project.env['PATH']}"


def submitted():
    """Each job that SLURM has seen: (comment, state, CPUs, megabytes), oldest first."""
    command = ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%k|%T|%C|%m"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    jobs = [line.split("|") for line in lines]
    return [(comment, state, int(cpus), megabytes(size)) for comment, state, cpus, size in jobs]


def megabytes(size):
    """squeue prints 500M or 2G, and a bare 0 for a job that asked for no memory."""
    return float(size.rstrip("MG")) * (1024 if size.endswith("G") else 1)


def test_slurm_gives_the_same_numbers_and_retries_with_more_memory(project, finished):
    project.write("trap-memory.py", OUT_OF_MEMORY_ONCE)
    before = len(submitted())
    project.run("--profile", "profiles/slurm", *SLURM, *PROMPT, cores=8)
    project.assert_same_numbers(finished)

    # Reading, tuning, and the two fits as one group, twice. The rest ran on the login node.
    jobs = submitted()[before:]
    assert [state for _, state, _, _ in jobs] == ["COMPLETED", "COMPLETED", "FAILED", "COMPLETED"]
    (_, _, cpus, memory), (_, _, _, more_memory) = jobs[2:]
    assert cpus == 1 and memory < 1100  # they take turns
    assert more_memory == 2 * memory


def test_generic_profile_gives_the_same_numbers_and_resubmits_a_killed_job(project, finished):
    """Stand-ins for PBS's commands record their arguments and hand the work to SLURM."""
    stand_in(project, qsub=QSUB, qstat=QSTAT)
    project.write("trap-cancel.py", CANCELLED_ONCE)
    project.config["methods"]["plain"]["resources"] = {"threads": 2, "mem_mb": 3000, "runtime": 90}
    project.run("--profile", "profiles/generic", "--latency-wait", "2", *PROMPT, cores=8)
    project.assert_same_numbers(finished)

    requests = (project.folder / "qsub.log").read_text()
    assert len(re.findall(r"ncpus=\d+:mem=\d+mb -l walltime=00:\d+:00", requests)) == 5
    assert "ncpus=2:mem=3000mb -l walltime=00:90:00" in requests


@pytest.mark.parametrize(
    ("accounts", "resource", "message"),
    [
        ("physics", "slurm_account=fysics", "cannot confirm the account 'fysics'"),
        (None, "slurm_partition=tset", "no partition 'tset'; it has test"),
    ],
)
def test_a_wrong_account_or_partition_is_named_before_any_job(project, accounts, resource, message):
    if accounts:
        stand_in(project, sacctmgr=f"echo {accounts}")
    before = len(submitted())
    arguments = ["--profile", "profiles/slurm", *SLURM, "--default-resources", resource]
    assert message in project.run(*arguments, cores=8, succeeds=False)
    assert len(submitted()) == before


def test_a_numeric_account_is_not_added_up_over_a_group(project):
    """The test cluster keeps no accounts, so a stand-in lists this one."""
    stand_in(project, sacctmgr="echo 123456")
    project.config["datasets"]["more"] = {"train": "my data.csv", "target": ["a"]}
    project.study["datasets"].append("more")
    profile = project.folder / "profiles/slurm/config.yaml"
    text = profile.read_text()
    profile.write_text(text + "default-resources: {slurm_account: 123456, slurm_partition: test}\n")
    project.run("--profile", "profiles/slurm", *SLURM, *PROMPT, "--until", "read", cores=8)
    command = ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%a %C"]
    assert subprocess.check_output(command, text=True).splitlines()[-1] == "123456 1"
