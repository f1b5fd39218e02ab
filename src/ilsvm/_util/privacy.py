"""How small a summary of users' rows may be."""

# No saved model, report or page names or averages fewer rows: they may be one person's.
LEAST_ROWS = 5
