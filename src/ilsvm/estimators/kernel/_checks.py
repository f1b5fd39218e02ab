"""The kernel estimators' own settings."""

from numbers import Integral
from typing import Any

from .._checks import check_settings


def check_kernel_settings(settings: dict[str, Any], svm_loss: str) -> None:
    for name, allowed in (
        ("loss", ("squared", svm_loss)),
        ("decision", ("auto", "accuracy", "f1")),
    ):
        if name in settings and not (isinstance(settings[name], str) and settings[name] in allowed):
            expected = " or ".join(map(repr, allowed))
            raise ValueError(f"{name} must be {expected}, got {settings[name]!r}.")
    for name in ("max_exact_rows", "n_landmarks"):
        if name in settings and not (isinstance(settings[name], Integral) and settings[name] > 0):
            raise ValueError(f"{name} must be a whole number from 1 up, got {settings[name]!r}.")
    check_settings({k: v for k, v in settings.items() if k != "loss"}, svm_loss, ())
