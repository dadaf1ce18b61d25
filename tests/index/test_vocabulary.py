import numpy as np
import pytest

from sortal.index.index import _by_frequency
from sortal.index.vocabulary import numbered


@pytest.mark.parametrize("size", [0, 1, 2, 7, 8, 1000])
def test_hashes_are_numbered_as_first_met(size):
    random = np.random.default_rng(size)
    distinct = np.append(np.uint64(0), random.integers(2**64, size=size, dtype=np.uint64))
    hashes, numbers = random.choice(distinct, 3 * size), {}
    expected = [numbers.setdefault(own, len(numbers)) for own in hashes.tolist()]
    found, firsts = numbered(hashes)
    assert found.tolist() == expected
    assert firsts.tolist() == [expected.index(number) for number in range(len(numbers))]


def test_a_hash_of_zero_is_no_other():
    assert numbered(np.array([0, 1 << 40, 0], np.uint64))[0].tolist() == [0, 1, 0]


@pytest.mark.parametrize("size", [0, 1, 255, 256, 5000])
@pytest.mark.parametrize("commonest", [3, 300, 100_000])
@pytest.mark.parametrize("bits", [14, 64], ids=["alike in their high bits", "unlike"])
def test_the_fixed_order_is_by_frequency_and_then_by_hash(size, commonest, bits):
    random = np.random.default_rng(0)
    hashes = random.permutation(np.unique(random.integers(2**bits, size=size, dtype=np.uint64)))
    frequencies = random.choice(np.array([1, 2, commonest], np.int32), len(hashes))
    assert np.array_equal(_by_frequency(hashes, frequencies), np.lexsort((hashes, -frequencies)))
