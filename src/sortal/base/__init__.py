"""Errors, limits, threads, progress and atomic writes: what every stage shares."""
