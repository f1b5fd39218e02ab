"""Where the workflow, the built-in config and the recorded results are."""

from pathlib import Path

# A wheel holds workflow/ and config/ inside the package; a checkout, at its top.
_PACKAGE = Path(__file__).resolve().parents[1]
_HOME = _PACKAGE if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]

WORKFLOW = _HOME / "workflow" / "main.smk"
"""The file that a Snakefile includes to get every rule and built-in study."""
CONFIG, SCHEMAS = _HOME / "config", _HOME / "workflow" / "schemas"

# Where `record-STUDY` writes, in the folder of the run. In a checkout the two are one.
REFERENCE = Path("docs", "results")
BUILT_IN_REFERENCE = _HOME / REFERENCE
