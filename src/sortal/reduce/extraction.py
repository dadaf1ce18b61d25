"""New features made of terms: latent semantic dimensions, or clusters of terms."""

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.reduce.filters import documents_with_both

_POWER_ITERATIONS, _SPARE_DIMENSIONS = 4, 16
_CLUSTERING_ROUNDS, _TERMS_AT_ONCE = 8, 8192


def latent_dimensions(matrix: Rows, count: int, seed: int) -> Array:
    """[term, dimension]: the leading right singular vectors, and zeros beyond the matrix's rank.

    They come from a randomised SVD (Halko, Martinsson and Tropp, 2011).
    """
    weights = matrix.to_scipy()
    size = min(count + _SPARE_DIMENSIONS, matrix.height)
    basis = np.random.default_rng(seed).standard_normal((matrix.height, size), np.float32)
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(weights @ (weights.T @ basis))[0]
    sketch = weights.T @ basis
    energies, rotation = np.linalg.eigh((sketch.T @ sketch).astype(float))
    leading = np.flatnonzero(energies > 1e-6 * energies[-1])[::-1][:count]
    vectors = sketch @ (rotation[:, leading] / np.sqrt(energies[leading])).astype(np.float32)
    return np.pad(vectors, ((0, 0), (0, count - len(leading))))


def term_clusters(matrix: Rows, labels: Rows, count: int) -> Array:
    """Each term's cluster, of terms whose documents have labels in like proportions.

    This is k-means under the Kullback-Leibler divergence (Dhillon, Mallela and Kumar, 2003).
    """
    unlabelled = matrix.take(np.flatnonzero(labels.lengths == 0)).column_counts()
    counts = np.column_stack([*documents_with_both(matrix, labels), unlabelled]).astype(np.float32)
    counts += (counts.sum(axis=0) + 1e-3) / (counts.sum() + 1)  # one document's worth of the prior
    lift = counts / counts.sum(axis=0) / counts.sum(axis=1, keepdims=True)
    order = np.lexsort((lift.max(axis=1), lift.argmax(axis=1)))
    clusters = np.empty(len(counts), np.int32)
    clusters[order] = np.arange(len(counts)) * count // max(len(counts), 1)
    for _ in range(_CLUSTERING_ROUNDS):
        centres = np.array([np.bincount(clusters, column, count) for column in counts.T])
        logs = np.log((centres / centres.sum(axis=0).clip(1e-30)).clip(1e-30)).astype(np.float32)
        for start in range(0, len(counts), _TERMS_AT_ONCE):
            batch = slice(start, start + _TERMS_AT_ONCE)
            clusters[batch] = (counts[batch] @ logs).argmax(axis=1)
    return clusters
