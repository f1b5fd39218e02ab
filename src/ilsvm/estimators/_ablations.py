"""The models with one part taken out, for the studies' controls. No setting does this."""

from .linear._ilsvm import ILSVMClassifier
from .linear._mt_classifier import MTILSVMClassifier
from .linear._mt_regressor import MTILSVMRegressor


class ILSVMWithFreeCodes(ILSVMClassifier):
    """Each training row's code is inferred on its own, and so can copy that row's label."""

    _encode_codes = False


class ILSVMWithoutMoves(ILSVMClassifier):
    _make_moves = False


class MTClassifierWithoutMoves(MTILSVMClassifier):
    _make_moves = False


class MTRegressorWithoutMoves(MTILSVMRegressor):
    _make_moves = False


class ILSVMWithoutPull(ILSVMClassifier):
    """The paper's joint loop, with the margin's term left out of the update of ψ."""

    _paper_pulls = False


class MTClassifierWithoutPull(MTILSVMClassifier):
    _paper_pulls = False


class MTRegressorWithoutPull(MTILSVMRegressor):
    _paper_pulls = False


class ILSVMWithOneSweep(ILSVMClassifier):
    """With `joint=False`, the paper's "one-iteration" baseline read as one sweep, not one round."""

    _paper_sweeps = 1


class MTClassifierWithOneSweep(MTILSVMClassifier):
    _paper_sweeps = 1


class MTRegressorWithOneSweep(MTILSVMRegressor):
    _paper_sweeps = 1
