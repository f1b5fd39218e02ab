"""What the data say of the SVMs' prior, and so of the unit in which C is given."""
