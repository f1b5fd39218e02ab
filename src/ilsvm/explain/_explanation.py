"""What `explain_model` finds."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ilsvm._util.files import PathLike, write_text

from ._page import render


@dataclass(repr=False, eq=False)
class Explanation:
    """The tables behind an explanation page. A table that cannot be made is empty.

    Every `margin` is half of a 95% interval. docs/explain.md says what each is made from.

    Attributes
    ----------
    importance : DataFrame
        A row for each input, the most important first. `weight` is its share of the model's
        weight. `drop` and `drop_margin` are the fall in the model's score when it is shuffled.
        `held_out` and `held_out_margin` are the same for the refits, on the rows that each left
        out, and `best_rank` and `worst_rank` its places among the inputs in those refits.
        `clear` says that `held_out` is above 0 by more than chance, given the number of inputs.
    importance_by_output : DataFrame
        Inputs × outputs: `held_out`, or else `drop`, for each class, label or target alone.
    effects : DataFrame
        The `mean` of each `output` when an `input` is set to the value `at`. `observed` is what
        the held-out rows near that value say, within its `margin`.
    coefficients : DataFrame
        A linear model's slopes: its inputs × its tasks or targets.
    latent_features : DataFrame
        Each latent `feature`'s members: an `input`, its `level` if it is a category, and their
        `value` in `components_`. `overlap` is the feature's mean Jaccard index with its closest
        match in each refit, or without refits in each other member of an ensemble.
    tasks : DataFrame
        For each `task` and `output`, the mean output (`input` is "") or the effect of a `change`
        in an `input`: its `value`, the mean of the `rest` of the tasks, and the difference's
        `margin`. With targets these are posterior means, in the unit of `groups`.
    groups : DataFrame
        For each `output`, `factor` and `level`: its `rows`, and the posterior mean and `margin` of
        its `effect` against the mean level. That is in the target's unit, in log odds for a class
        or label, or a logarithm for a Poisson or gamma model.
    variance_components : DataFrame
        For each `output`, the `variance` and the `share` of each `source`: a factor, "(inputs)"
        or "(noise)".
    contrasts : DataFrame
        For each `output` and `input`: the `effect` of a `level` against the `baseline`, in the unit
        of `groups`, with its `margin` and the `rows` and `baseline_rows`. It is not shrunk.
    facts : dict
        What was explained and how, for the page's text.
    notes : list of str
        What could not be done, and why.

    Examples
    --------
    See `explain_model`.
    """

    importance: pd.DataFrame
    latent_features: pd.DataFrame
    importance_by_output: pd.DataFrame = field(default_factory=pd.DataFrame)
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    tasks: pd.DataFrame = field(default_factory=pd.DataFrame)
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    variance_components: pd.DataFrame = field(default_factory=pd.DataFrame)
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)

    def to_html(self) -> str:
        """One page, with no script, that asks for no other file."""
        return render(self)

    def save(self, path: PathLike) -> None:
        """Write the page to `path`, atomically."""
        write_text(path, self.to_html())

    def __repr__(self) -> str:
        return f"<Explanation: {self.facts['estimator']}, {len(self.importance)} inputs>"
