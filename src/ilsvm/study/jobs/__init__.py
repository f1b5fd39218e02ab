"""The work of a study's jobs."""
