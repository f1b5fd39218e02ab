"""The kernel model, on arrays. Internal: the estimators are its public face."""
