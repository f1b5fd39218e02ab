"""The kernel model with one kernel or term taken out, for the `ablation` study."""

from typing import Any

from ._classifier import KernelILSVMClassifier
from ._regressor import KernelILSVMRegressor


class ClassifierWithout(KernelILSVMClassifier):
    def __init__(self, part: str, loss: str = "squared", random_state: Any = None) -> None:
        super().__init__(loss=loss, random_state=random_state)
        self.part, self._without = part, (part,)


class RegressorWithout(KernelILSVMRegressor):
    def __init__(self, part: str, loss: str = "squared", random_state: Any = None) -> None:
        super().__init__(loss=loss, random_state=random_state)
        self.part, self._without = part, (part,)
