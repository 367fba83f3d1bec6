"""Pillow's Lanczos resize of an 8-bit plane."""

from libc.stdint cimport uint8_t

from mscfast._core.plane_resize cimport LANCZOS, resize_plane


def lanczos(const uint8_t[:, ::1] plane, uint8_t[:, ::1] out):
    """Fill ``out`` with ``plane`` resized."""
    cdef int status
    if min(plane.shape[0], plane.shape[1], out.shape[0], out.shape[1]) < 1:
        raise ValueError("a plane is empty")
    with nogil:
        status = resize_plane(
            LANCZOS, &plane[0, 0], plane.shape[0], plane.shape[1], &out[0, 0], out.shape[0], out.shape[1]
        )
    if status:
        raise MemoryError
