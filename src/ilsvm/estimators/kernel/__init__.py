"""The kernel estimators. Import them from `ilsvm`."""
