"""``mscfast fit``."""

from pathlib import Path
from typing import Any

import click

from mscfast.cli.shell import EXISTING_PATH, OUTPUT_FILE, say, workers_option
from mscfast.cli.vote_options import score_options, take_reading
from mscfast.common.errors import InputError
from mscfast.common.options import spelled


@click.command("fit")
@click.argument("votes", nargs=-1, required=True, type=EXISTING_PATH, metavar="VOTES...")
@click.option(
    "-o", "--output", type=OUTPUT_FILE, required=True, help="The scores: .csv, .tsv, .xlsx or .parquet."
)
@score_options
@workers_option
def command(votes: tuple[Path, ...], output: Path, workers: int | None, **options: Any) -> None:
    """Give each picture a score, with its standard error, from its ratings.

    VOTES are tables of trials, experiment logs, a matrix of raters and pictures, or counts of votes; or a
    folder or zip archive of them. Columns are found where that is unambiguous.

    \b
    mscfast fit votes.csv -o scores.csv
    mscfast fit data/ --where question=beauty --missing -99 -o scores.csv

    \b
    The MSC set's rating protocol, for a table of trials:
    --drop-first 10 --keep-last --min-ratings 14 --screen
    """  # noqa: D301  (click reads the \b)
    from mscfast.ratings import score_votes
    from mscfast.tables import check_table_output, write_table

    check_table_output(output, kind="scores", inputs=[*votes, *filter(None, [options["manifest"]])])
    scores = score_votes(votes, workers=workers, **take_reading(options))
    if scores.layout.kind == "scores":
        raise InputError(
            f"{scores.name} holds scores, not votes: `mscfast validate` takes it as it is. If each row is "
            f"one rating, give {spelled('rating', scores.layout.score)}."
        )
    record = {
        "settings": scores.settings,
        "inputs": scores.inputs,
        "notes": scores.notes,
        "removed": scores.removed,
    }
    write_table(scores.table, output, kind="scores", inputs=scores.paths, record=record)
    say("\n".join([scores.summary, *scores.notes, f"Wrote {output}."]))
