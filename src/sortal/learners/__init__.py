"""One file a method: a matrix and its labels in, margins out."""
