"""The format version of pickled forests and coded tables."""

from typing import Any

from mscfast.common.errors import InputError

FORMAT = 1


class Versioned:
    """Pickles with a format version. Kernels trust these objects' arrays, so other formats are refused."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("format") != FORMAT:
            raise InputError(
                f"This pickle has forest format {state.get('format')}, but this version of mscfast reads "
                f"format {FORMAT}. Fit the forest again, or load it with the version that saved it."
            )
        vars(self).update({name: value for name, value in state.items() if name != "format"})
