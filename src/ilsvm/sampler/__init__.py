"""Markov chains for the posteriors of iLSVM and MT-iLSVM, with no truncation of Z."""
