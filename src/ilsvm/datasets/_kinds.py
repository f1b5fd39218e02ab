"""The kinds of target, known without importing numpy."""

KINDS = ("classes", "labels", "regression")
SUBKINDS = {"count": "regression", "ordinal": "classes"}
"""Narrower kinds. Whatever handles the kind on the right handles them too."""
