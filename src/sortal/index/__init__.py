"""Text to sparse matrices: tokens, n-grams, vocabulary and weighting."""
