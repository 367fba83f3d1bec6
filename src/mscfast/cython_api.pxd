# The C surface of mscfast: the functions that its own wrappers run, for the instruction set in use.
# None needs the GIL or keeps state, so any number of threads may call them. docs/c-api.md has the contracts.

from libc.stdint cimport int32_t, uint8_t, uint64_t

cdef int fit_histograms(
    const double* counts, Py_ssize_t rows, Py_ssize_t categories, bint likelihood, double* results
) noexcept nogil

cdef int fractal_dimension_2d(
    const uint8_t* gray, Py_ssize_t height, Py_ssize_t width, double* dimension
) noexcept nogil

cdef int fractal_dimension_3d(
    const uint8_t* gray, Py_ssize_t height, Py_ssize_t width, double* dimension
) noexcept nogil

cdef int edge_entropy(
    const uint8_t* gray, Py_ssize_t height, Py_ssize_t width, bint second_order, double* values
) noexcept nogil

cdef size_t bootstrap_scratch_bytes(Py_ssize_t n_rows, Py_ssize_t n_units, Py_ssize_t n_bins) noexcept nogil

cdef int spearman_bootstrap(
    const int32_t* x_orders, const int32_t* n_present, Py_ssize_t n_columns,
    const int32_t* y_order, Py_ssize_t n_rows, const int32_t* unit_of,
    const int32_t* bin_of, Py_ssize_t n_bins,
    const int32_t* strata, Py_ssize_t n_strata, Py_ssize_t n_draws,
    uint64_t key, Py_ssize_t start, Py_ssize_t stop, double* out, void* memory,
) noexcept nogil

cdef size_t permutation_scratch_bytes(Py_ssize_t n_rows) noexcept nogil

cdef int spearman_permutations(
    const int32_t* x_cells, Py_ssize_t n_columns, const int32_t* y_order, Py_ssize_t n_rows,
    uint64_t key, Py_ssize_t start, Py_ssize_t stop, double* out, void* memory,
) noexcept nogil
