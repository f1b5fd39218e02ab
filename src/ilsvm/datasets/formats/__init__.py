"""Readers of users' files, one module for each format."""
