"""The prior: how rows become coordinates, and the covariance of their scores."""
