"""What fitted models have learned, in words and pictures."""
