"""The leaderboard of a study that has `rank_by`."""

from ._sections import leaderboard_sections

__all__ = ["leaderboard_sections"]
