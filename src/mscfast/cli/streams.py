"""Output that cannot fail on a character. On Windows a pipe is in code page 1252, which has no ρ."""

import codecs
import io
import sys
import unicodedata

_SIGNS = {"−": "-", "≤": "<=", "≥": ">=", "≈": "~", "→": "->", "×": "x", "²": "2", "…": "...", "–": "-"}


def _in_ascii(character: str) -> str:
    name = unicodedata.name(character, "")
    if name.startswith(("GREEK SMALL LETTER", "GREEK CAPITAL LETTER")):
        letter = name.split()[3]
        return letter.lower() if character.islower() else letter.title()
    return _SIGNS.get(character) or character.encode("ascii", "backslashreplace").decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


def spell_out_missing_characters() -> None:
    """Have standard output and error write "rho" where their encoding lacks ρ, and so on."""
    codecs.register_error("mscfast.spell_out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="mscfast.spell_out")
