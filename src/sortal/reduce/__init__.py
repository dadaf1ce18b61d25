"""Fewer columns: term selection and extraction."""
