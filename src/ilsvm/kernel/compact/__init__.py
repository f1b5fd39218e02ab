"""A kernel model that holds no training row, fitted to the answers of the full one."""
