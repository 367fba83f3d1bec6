"""What the processor can run."""

cdef extern from "cpu.h":
    int msc_vector_level()


def vector_level():
    """Return 0 for baseline instructions only, 1 with AVX2, 2 with AVX-512 too."""
    return msc_vector_level()
