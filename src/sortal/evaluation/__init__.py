"""How good a classifier is."""

FEWEST_TO_JUDGE = 5  # documents of a label. With fewer, it is learned and measured poorly
