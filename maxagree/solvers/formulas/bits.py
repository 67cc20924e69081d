"""Steps on the 64-bit words in which the searches keep their sets."""

from maxagree.numerics.kernels import inner


@inner
def count_bits(word: int) -> int:
    """The population count. The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - 1
        count += 1
    return count


@inner
def lowest_bit(word: int) -> int:
    return count_bits((word - 1) & ~word)
