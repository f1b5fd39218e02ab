"""Downloads and the built-in datasets."""
