"""Margins to probabilities and decisions."""
