"""Pictures of what a fitted model has learned."""

from .explain.plots import (
    plot_codes,
    plot_components,
    plot_feature_count,
    plot_feature_usage,
    plot_objective,
    plot_relevance,
    plot_trace,
)

__all__ = [
    "plot_codes",
    "plot_components",
    "plot_feature_count",
    "plot_feature_usage",
    "plot_objective",
    "plot_relevance",
    "plot_trace",
]
