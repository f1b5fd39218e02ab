"""The methods that the paper compares against."""
