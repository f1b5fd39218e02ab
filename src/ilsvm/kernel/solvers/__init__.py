"""Posterior means from a prior and working targets, each with held-out scores."""
