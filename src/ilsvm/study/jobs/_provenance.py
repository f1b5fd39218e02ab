"""Which code and which machine made a fit."""

import os
import platform
import re
import subprocess
from functools import cache
from pathlib import Path

import ilsvm
from ilsvm._util.files import Json

from .._code import installed_version


def provenance(libraries: list[str]) -> Json:
    versions = {"ilsvm": ilsvm.__version__, "python": platform.python_version()}
    versions |= {name: installed_version(name) for name in libraries}
    hardware = {"cpu": _processor(), "cores": os.cpu_count(), "system": platform.system()}
    # Virtual machines give many generations of processor one name.
    hardware["model"] = "-".join(_cpu_info(key) for key in ("cpu family", "model")).strip("-")
    environment = {"versions": versions, "hardware": hardware, "threads": 1}
    return {"commit": _commit(), "environment": environment}


def _processor() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


@cache
def _cpu_info(key: str) -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(rf"(?m)^{key}\s*: (.+)", info.read_text()) if info.exists() else None
    return found[1] if found else ""


@cache
def _commit() -> str:
    checkout = Path(__file__).resolve().parents[4]
    if not (checkout / ".git").exists():
        return ""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(checkout), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        edited = git("status", "--porcelain", "--", "src", "config")
        return git("rev-parse", "--short=12", "HEAD") + ("-dirty" if edited else "")
    except (OSError, subprocess.CalledProcessError):
        return ""
