"""The random streams of the kernels: SplitMix64, keyed by a key and an index."""

GOLDEN = 0x9E3779B97F4A7C15
_WORD = 2**64


def mix(z: int) -> int:
    """Scramble a 64-bit word."""
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % _WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB % _WORD
    return z ^ z >> 31


class Stream:
    """The draws of one replicate, tree or shuffle."""

    def __init__(self, key: int, index: int) -> None:
        self.state = mix(key ^ mix((index + 1) * GOLDEN % _WORD))

    def bits(self) -> int:
        """Draw 64 bits."""
        self.state = (self.state + GOLDEN) % _WORD
        return mix(self.state)

    def below(self, bound: int) -> int:
        """Draw uniformly from ``0..bound-1``, rejecting the few words that would bias the result."""
        while True:
            value, remainder = divmod((self.bits() >> 32) * bound, 2**32)
            if remainder >= 2**32 % bound:
                return value
