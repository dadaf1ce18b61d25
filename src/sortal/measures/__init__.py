"""Precision, recall, F1 and the rest; folds."""
