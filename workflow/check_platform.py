"""Stop `make` with the reason where the pinned packages have no wheels."""

import platform
import sys


def obstacle(version: tuple, system: str, machine: str) -> str:
    if not (3, 11) <= version[:2] <= (3, 13):
        return "The pinned packages need Python 3.11 to 3.13. Name one: make PYTHON=python3.13"
    if system == "Darwin" and machine == "x86_64":
        return "The pinned packages have no wheels for Intel Macs. Use environment.yml with conda."
    if system == "Windows":
        return "The workflow needs bash. Use WSL."
    return ""


if __name__ == "__main__":
    sys.exit(obstacle(tuple(sys.version_info), platform.system(), platform.machine()) or 0)
