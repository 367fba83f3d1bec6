"""The format version of pickled forests and coded tables. Format 2 added the covers of a forest's nodes."""

from typing import Any

from mscfast.common.errors import InputError

FORMAT = 2


class Versioned:
    """Pickles with a format version. Kernels trust these objects' arrays, so unknown formats are refused."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("format") not in range(1, FORMAT + 1):
            raise InputError(
                f"This pickle has forest format {state.get('format')}, but this version of mscfast reads "
                f"formats up to {FORMAT}. Fit the forest again, or load it with the version that saved it."
            )
        vars(self).update({name: value for name, value in state.items() if name != "format"})
