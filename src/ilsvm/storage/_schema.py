"""The only classes that a model file can name. It names no module, so it chooses no import.

A record's fields are listed here as files know them, in the order of its constructor's arguments.
So a class or a field can be renamed or moved without harm to stored models. A new field needs
a default, which older files take.
"""

from functools import cache
from importlib import import_module
from typing import Any

_ESTIMATORS = {
    "ilsvm": (
        "ILSVMClassifier MTILSVMClassifier MTILSVMRegressor KernelILSVMClassifier "
        "KernelILSVMRegressor RBFMap TaskCalibratedClassifier TaskThresholdClassifier"
    ),
    "ilsvm.core": "GraphConstraint",
    "ilsvm.core.terms.base": "UnsavedTerm",
    "ilsvm.datasets": "Preprocessor",
    "sklearn.pipeline": "Pipeline",
    "sklearn.decomposition": "PCA TruncatedSVD",
    "sklearn.impute": "SimpleImputer",
    "sklearn.kernel_approximation": "Nystroem RBFSampler",
    "sklearn.model_selection": "KFold StratifiedKFold",
    "sklearn.preprocessing": "MaxAbsScaler MinMaxScaler Normalizer RobustScaler StandardScaler",
}
CLASSES = {name: f"{module}.{name}" for module, own in _ESTIMATORS.items() for name in own.split()}

# The name in files: the class, and its fields.
RECORDS = {
    "Encoder": ("ilsvm.tabular.Encoder", "names numbers dates cycles categories levels zones"),
    "CodeDraw": (
        "ilsvm.sampler.codes.CodeDraw",
        "components offset noise usage real latent_coef input_coef intercept seed",
    ),
    "KernelModel": (
        "ilsvm.kernel.model.Model",
        "inputs ensemble prior problem row targets records counted routes groups",
    ),
    "KernelCompactModel": (
        "ilsvm.kernel.compact.model.CompactModel",
        "inputs ensemble prior problem row targets records counted routes groups summaries",
    ),
    "KernelExpansion": ("ilsvm.kernel.compact.expansion.Expansion", "overall slopes local"),
    "KernelPatches": ("ilsvm.kernel.compact.patches.Patches", "prior centres members coef"),
    "KernelCentreVariances": (
        "ilsvm.kernel.compact.variances.CentreVariances",
        "nearest given_centres given_rows new_levels surprises",
    ),
    "KernelGroupSummary": ("ilsvm.kernel.effects.GroupSummary", "factors variances"),
    "KernelLevels": ("ilsvm.kernel.effects.Levels", "codes rows effects deviations"),
    "KernelRoute": ("ilsvm.kernel.model.Route", "name gate ensemble"),
    "GateAlways": ("ilsvm.kernel.validation.gates.Always", ""),
    "GateNewLevel": ("ilsvm.kernel.validation.gates.NewLevel", "category known"),
    "GateLater": ("ilsvm.kernel.validation.gates.Later", "number knot"),
    "GateFar": ("ilsvm.kernel.validation.gates.Far", "sketch points distances shares"),
    "KernelSketch": ("ilsvm.kernel.validation.sketch.Sketch", "warps directions levels words"),
    "KernelInputMap": (
        "ilsvm.kernel.prior.inputs.InputMap",
        "numbers knots medians fences gappy words",
    ),
    "KernelWords": ("ilsvm.kernel.prior.inputs.Words", "columns factors counts"),
    "KernelRows": ("ilsvm.kernel.prior.inputs.PriorRows", "places codes words"),
    "KernelPrior": (
        "ilsvm.kernel.prior.covariance.Prior",
        "segments warps mixing gaps boxy sizes smoothness intercepts lines "
        "word_slopes task_slopes noise extrapolation",
    ),
    "KernelProblem": ("ilsvm.kernel.problem.Regression", "rows Y weights"),
    "KernelTargets": ("ilsvm.kernel.likelihoods.Targets", "Y weights exposure task"),
    "KernelLink": ("ilsvm.kernel.transforms.Link", "centre scale power task_scales"),
    "KernelBlend": ("ilsvm.kernel.ensemble.Ensemble", "members base floor"),
    "KernelMember": ("ilsvm.kernel.ensemble.FittedMember", "solution link weights"),
    "KernelCover": (
        "ilsvm.kernel.solvers.cover.Cover",
        "prior rows centres near edges members starts",
    ),
    "KernelCells": ("ilsvm.kernel.solvers.experts.LocalExperts", "cover coef"),
    "KernelLandmarks": ("ilsvm.kernel.solvers.inducing.InducingPoints", "prior rows effects coef"),
    "KernelEffects": ("ilsvm.kernel.solvers.inducing.Effects", "categories levels deviations"),
    "KernelNearest": ("ilsvm.kernel.solvers.nearest.Nearest", "cover problem"),
    "Predictive": (
        "ilsvm.estimators.kernel._predictive.Predictive",
        "nearest link outputs later drifts",
    ),
    "Errors": ("ilsvm.estimators.kernel._errors.Errors", "noises edges factors quantiles"),
    "Drift": ("ilsvm.calibration.drift.Drift", "gain level rate"),
    "NoiseFactors": ("ilsvm.calibration.noise.NoiseFactors", "features factors"),
    "ErrorTables": ("ilsvm.calibration.intervals.ErrorQuantiles", "predictions tables"),
    "Dispersion": ("ilsvm.calibration.intervals.Dispersion", "a b"),
    "Calibration": (
        "ilsvm.calibration.probabilities.LogOdds",
        "kind contrasts score_centres term_centres shared intercepts coupling",
    ),
    # The parts of format 2's kernel models that today's lack.
    "KernelInputs": (
        "ilsvm.storage.format2.ClippingInputMap",
        "numbers knots medians fences gappy words partners",
    ),
    "KernelEnsemble": ("ilsvm.storage.format2.TaskEnsemble", "members base floor for_new_tasks"),
    # The parts of format 1's kernel models.
    "Format1Model": ("ilsvm.storage.format1.model.Model", "ensemble units errors"),
    "Ensemble": ("ilsvm.storage.format1.model.Ensemble", "columns scaling members spread"),
    "Member": ("ilsvm.storage.format1.model.Member", "name steps expansion weight"),
    "Units": ("ilsvm.storage.format1.model.TargetScale", "centre scale between"),
    "LogOdds": (
        "ilsvm.storage.format1.model.LogOdds",
        "exclusive centres shared intercepts coupling",
    ),
    "ErrorQuantiles": ("ilsvm.storage.format1.model.ErrorQuantiles", "levels sizes"),
    "Columns": ("ilsvm.storage.format1.inputs.Columns", "kept is_sparse"),
    "Scaling": ("ilsvm.storage.format1.inputs.Scaling", "name size knots levels centre spread"),
    "Steps": ("ilsvm.storage.format1.inputs.Steps", "source low high factor centre"),
    "Kernel": ("ilsvm.storage.format1.kernel.Kernel", "psi rates weights terms"),
    "Expansion": (
        "ilsvm.storage.format1.kernel.Expansion",
        "kernel centres coef own_task own_coef",
    ),
    "Spread": ("ilsvm.storage.format1.kernel.Variance", "kernel X noise shared task"),
}


def named(name: str) -> Any:
    if name not in CLASSES and name not in RECORDS:
        raise ValueError(f"it names the class {name!r}, which is not one that can be loaded")
    module, _, own = (CLASSES.get(name) or RECORDS[name][0]).rpartition(".")
    return getattr(import_module(module), own)


@cache
def record_name(cls: type) -> str | None:
    alike = (name for name, (path, _) in RECORDS.items() if path.endswith(f".{cls.__name__}"))
    return next((name for name in alike if named(name) is cls), None)
