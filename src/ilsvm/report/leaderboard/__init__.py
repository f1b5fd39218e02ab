"""The leaderboard of a study that has `rank_by`."""

from ._tables import leaderboard_sections

__all__ = ["leaderboard_sections"]
