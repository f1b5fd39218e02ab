"""The methods that a user would pick today."""
