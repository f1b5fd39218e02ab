"""Learning the prior on small neighbourhoods of rows."""
