"""How a fit tests itself: on new rows, on new groups and on later rows."""
