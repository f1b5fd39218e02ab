"""What the columns of a table mean: their roles, their types, and their values."""
