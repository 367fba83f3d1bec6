"""Which pictures are edits, and of what."""

import re

CATEGORIES = ("original", "beautified", "uglified", "auto-uglified")

_MSC_NAME = re.compile(
    r"(?P<folder>.*[/\\])?(?P<auto>random_)?(?P<stem>.+?)(?P<edit>_uglifier)?(\.[a-z]{3,4})?", re.I
)


def scene_of(name: str) -> str:
    """Return the scene of an MSC file name: the name of its original, without the extension.

    Examples
    --------
    >>> [scene_of(name) for name in ("12.jpg", "12_uglifier.jpg", "random_12.jpg", "a/random_12.jpg")]
    ['12', '12', '12', 'a/12']
    """
    parts = _MSC_NAME.fullmatch(name)
    return (parts["folder"] or "") + parts["stem"] if parts else name
