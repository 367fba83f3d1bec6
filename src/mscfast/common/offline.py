"""Whether downloads are forbidden."""

import os


def is_offline() -> bool:
    """Say whether the variable ``MSCFAST_OFFLINE`` is set, to anything but 0."""
    return os.environ.get("MSCFAST_OFFLINE", "0") not in ("", "0")
