"""Terms that a user adds to the objective."""
