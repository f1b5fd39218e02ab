"""The orders in which updates are made: the paper's, and the adaptive one."""
