"""The kernel model: a Gaussian process whose inputs an Indian buffet process selects."""
