"""Pictures of what a fitted model has learned."""

from .explain.plots import plot_codes, plot_components, plot_feature_usage, plot_objective

__all__ = ["plot_codes", "plot_components", "plot_feature_usage", "plot_objective"]
