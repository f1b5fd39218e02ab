"""Plumbing that every package shares: one of each."""
