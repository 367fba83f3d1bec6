"""``mscfast fit``."""

from pathlib import Path
from typing import Any

import click

from mscfast.cli.shell import EXISTING_FILE, OUTPUT_FILE, say, workers_option
from mscfast.cli.vote_options import scores_from, vote_options
from mscfast.common.errors import InputError


@click.command("fit")
@click.argument("votes", type=EXISTING_FILE)
@click.option(
    "-o", "--output", type=OUTPUT_FILE, required=True, help="The scores: .csv, .tsv, .xlsx or .parquet."
)
@vote_options
@workers_option
def command(votes: Path, output: Path, workers: int | None, **options: Any) -> None:
    """Score images from their votes, by a truncated-Gaussian fit.

    VOTES is the MSC table, AVA.txt or its JSON form, KonIQ's shares, any table with a column of counts for
    each category, or one with a row for each rater and image. Columns are found where that is unambiguous.

    \b
    mscfast fit votes.csv -o scores.csv
    mscfast fit trials.csv --rating beauty --scale 1 7 -o scores.csv

    \b
    The MSC set's rating protocol, for a table of trials:
    --drop-first 10 --keep-last --min-ratings 14 --screen
    """  # noqa: D301  (click reads the \b)
    from mscfast.tables import check_table_output, write_table

    inputs = [*filter(None, (votes, options["manifest"]))]
    check_table_output(output, inputs=inputs)
    scores = scores_from(votes, options, workers)
    if scores.layout.kind == "scores":
        raise InputError(
            f"{votes.name} holds scores, not votes. If it does have votes, name --counts or --rating."
        )
    record = {
        "settings": scores.settings,
        "inputs": scores.inputs,
        "notes": scores.notes,
        "removed": scores.removed,
    }
    write_table(scores.table, output, inputs=inputs, record=record)
    say("\n".join([scores.summary, *scores.notes, f"Wrote {output}."]))
