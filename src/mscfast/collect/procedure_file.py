"""Writing and reading ``study.toml``."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomlkit

from mscfast.collect.procedure import Procedure, Question
from mscfast.common.errors import InputError
from mscfast.common.files import read_bytes
from mscfast.common.keeping import new_file
from mscfast.common.options import Options, spelled_as_flags
from mscfast.common.text import as_utf8

PROCEDURE_FILE = "study.toml"
FORMAT_VERSION = 1

_Options = TypeVar("_Options", bound=Options)


def _table_of(options: Options, table: Any, *, explained: bool) -> Any:
    for declared in fields(options):
        if "help" not in declared.metadata:
            continue
        if explained:
            table.add(
                tomlkit.comment(declared.metadata["help"] + " [fixed]" * ("fixed" in declared.metadata))
            )
        value = getattr(options, declared.name)
        if isinstance(value, str) and "\n" in value:
            value = tomlkit.string(value, multiline=True)
        table.add(declared.name, list(value) if isinstance(value, tuple) else value)
    return table


def write_procedure(procedure: Procedure, path: Path) -> None:
    """Write the settings to a new file, each below a comment that explains it."""
    document = tomlkit.document()
    for line in (
        "The settings of this study. Stop mscfast collect, edit them, and start it again.",
        "The questions, and the settings marked [fixed], cannot change once there are answers.",
    ):
        document.add(tomlkit.comment(line))
    document.add("format_version", FORMAT_VERSION).add(tomlkit.nl())
    _table_of(procedure, document, explained=True)
    questions = tomlkit.aot()
    for number, question in enumerate(procedure.questions):
        questions.append(_table_of(question, tomlkit.table(), explained=not number))
    document.add("questions", questions).add("texts", procedure.texts)
    with new_file(path) as draft:
        draft.write_text(document.as_string(), encoding="utf-8")


def _built(kind: type[_Options], table: Mapping[str, Any]) -> _Options:
    values = dict(table)
    for declared in fields(kind):
        if declared.name in values:
            is_nested = declared.name == "questions"
            try:
                value = msgspec.convert(
                    values[declared.name], list[dict[str, Any]] if is_nested else declared.type
                )
            except msgspec.ValidationError as error:
                raise InputError(f"{declared.name}: {error}.") from error
            values[declared.name] = tuple(_built(Question, one) for one in value) if is_nested else value
    with spelled_as_flags({declared.name: declared.name for declared in fields(kind)}):
        return kind.from_keywords(values)


def procedure_from(table: Mapping[str, Any]) -> Procedure:
    """Check and build the settings from the plain values of a TOML or JSON table."""
    return _built(Procedure, table)


def read_procedure(path: Path) -> Procedure:
    """Read the settings. An `InputError` names the file and what is wrong in it."""
    text = as_utf8(read_bytes(path), str(path)).decode()
    try:
        table = tomllib.loads(text)
        if (version := table.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise InputError(f"format_version is {version!r}, not {FORMAT_VERSION}. Upgrade to open it.")
        return procedure_from(table)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
