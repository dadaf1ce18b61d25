"""Sizes past which Sortal refuses at once. All lie well above real use."""

DOCUMENT_CHARACTERS = 20_000_000
LABELS = 50_000
NGRAM_ORDER = 10
THREADS = 1024
