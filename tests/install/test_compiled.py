"""The cache of compiled code is safe on a cluster, and never needed."""

import os
import subprocess
import sys

SCRIPT = """
import resource, sys
from ilsvm._util.compiled import compiled

@compiled
def twice(x):
    return 2 * x

if sys.argv[1:]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
print(twice(2))
"""


def test_each_kind_of_cpu_has_its_own_files_and_a_full_disk_costs_nothing(tmp_path):
    def run(*arguments, **variables):
        variables = os.environ | variables | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "a.py", *arguments]
        assert subprocess.check_output(command, env=variables) == b"4\n"
        return len(list(tmp_path.rglob("*.nbi")))

    (tmp_path / "a.py").write_text(SCRIPT)
    run("full")
    assert [run(), run(NUMBA_CPU_NAME="generic")] == [1, 2]
