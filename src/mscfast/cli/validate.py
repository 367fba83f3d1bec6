"""``mscfast validate``."""

from pathlib import Path
from typing import Any

import click

from mscfast.cli import shell
from mscfast.cli.vote_options import scores_from, vote_options

_Named = list[tuple[str | None, Path]]


def _named_files(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> _Named:
    """Split each ``NAME=PATH``. A file whose own name holds an equals sign is taken whole."""
    parts = [("", text) if Path(text).exists() or "=" not in text else text.split("=", 1) for text in texts]
    return [(name or None, shell.EXISTING_FILE(path, option, context)) for name, path in parts]


def _with_qips(votes: _Named, qips: _Named) -> list[tuple[str | None, Path, Path | None]]:
    """Pair the comparison sets with their properties: by name, or in order if every set has some."""
    if len(votes) == len(qips) and not any(name for name, _ in qips):
        return [(name, path, table) for (name, path), (_, table) in zip(votes, qips, strict=True)]
    tables = dict(qips)
    if len(tables) < len(qips) or not tables.keys() <= {name for name, _ in votes if name}:
        raise click.UsageError("Give each --compare-qips NAME=TABLE the name of one --compare NAME=VOTES.")
    return [(name, path, tables.get(name)) for name, path in votes]


def _measure(
    context: click.Context, images: Path, table: Path, metrics: list[str] | None, workers: int | None
) -> int:
    """Run ``mscfast qip``, which resumes and names its failures, and return its exit status."""
    from mscfast.cli.qip import command as qip

    try:
        context.invoke(qip, paths=(images,), output=table, metrics=metrics, workers=workers)
    except click.exceptions.Exit as failure:
        if failure.exit_code != 1:
            raise
        return 1
    return 0


@click.command("validate", no_args_is_help=True)
@click.option(
    "--ratings",
    required=True,
    type=shell.EXISTING_FILE,
    metavar="VOTES",
    help="Votes or scores, in any layout.",
)
@click.option(
    "--qips", type=shell.EXISTING_FILE, metavar="TABLE", help="Image properties, ours or the toolbox's."
)
@click.option("--images", type=shell.EXISTING_PATH, metavar="DIR", help="A folder or zip to measure instead.")
@click.option(
    "-o", "--output", required=True, type=shell.OUTPUT_FOLDER, metavar="DIR", help="The report's folder."
)
@click.option(
    "--compare", multiple=True, metavar="[NAME=]VOTES", callback=_named_files, help="Another set. Repeatable."
)
@click.option(
    "--compare-qips",
    multiple=True,
    metavar="[NAME=]TABLE",
    callback=_named_files,
    help="That set's properties.",
)
@click.option("--name", help="What the report calls the set.")
@click.option("--simulated", is_flag=True, help="Label the data as simulated wherever they show.")
@click.option(
    "--metrics",
    metavar="A,B",
    callback=shell.comma_list,
    help="Properties and families.  [default: all but size]",
)
@click.option("--resamples", "n_resamples", type=click.IntRange(min=1), default=10_000, show_default=True)
@click.option("--confidence", type=click.FloatRange(0, 1, True, True), default=0.95, show_default=True)
@click.option(
    "--resample",
    type=click.Choice(["scenes", "images"]),
    default="scenes",
    show_default=True,
    help="Where scenes are known, draw an original with its edits, or each image alone.",
)
@click.option(
    "--bins", type=click.IntRange(2, 1000), default=25, show_default=True, help="Equal bins over the scale."
)
@click.option(
    "--min-count",
    type=click.IntRange(min=1),
    default=50,
    show_default=True,
    help="Images that make a bin usable.",
)
@click.option(
    "--per-bin", type=click.IntRange(min=1), metavar="N", help="Draw N a bin, as the paper does with 150."
)
@click.option("--low-score", type=float, help="The highest score of an ugly original.  [default: 2.5 of 5]")
@click.option("--score", metavar="COL", help="A column of ready scores, in place of votes.")
@vote_options
@shell.seed_option
@shell.workers_option
@click.pass_context
def command(
    context: click.Context,
    /,
    ratings: Path,
    qips: Path | None,
    images: Path | None,
    output: Path,
    compare: _Named,
    compare_qips: _Named,
    seed: int,
    workers: int | None,
    **options: Any,
) -> None:
    """Run the MSC paper's validation on a rated picture set.

    The report covers the balance of the scores, the effect of edits, each property's correlation with the
    score, balanced sampling, and stereotypy. What the data cannot support is left out with its reason.

    \b
    mscfast validate --ratings msc.csv --images MSC_database.zip -o report
    mscfast validate --ratings votes.csv --qips qips.csv -o report \\
        --compare AVA=AVA.txt --compare-qips AVA=ava_qips.csv

    The options that name columns apply to --ratings. For a comparison set that needs them, run `mscfast fit`
    first and give its output.
    """  # noqa: D301  (click reads the \b)
    from mscfast.common.outputs import check_writable
    from mscfast.ratings import score_votes
    from mscfast.report.folder import check_report_folder
    from mscfast.report.validation import write_validation
    from mscfast.studies import Comparison, validate_dataset

    if qips and images:
        raise click.UsageError("Give --qips or --images, not both.")
    others = _with_qips(compare, compare_qips)
    inputs = [
        *filter(None, (ratings, qips, options["manifest"])),
        *(path for _, path in compare + compare_qips),
    ]
    check_report_folder(output, "validation", inputs=inputs)
    scores = scores_from(ratings, options, workers)
    comparisons = [
        Comparison(score_votes(votes, workers=workers), table, name) for name, votes, table in others
    ]
    status = 0
    if images:
        qips = output / "qips.csv"
        check_writable(qips, inputs=inputs)
        status = _measure(context, images, qips, options["metrics"], workers)

    passed_on = "name simulated metrics n_resamples confidence resample bins min_count per_bin low_score"
    settings = {name: options[name] for name in passed_on.split()}
    with shell.progress_bar("Resampling") as progress:
        result = validate_dataset(
            scores, qips, compare=comparisons, rng=seed, workers=workers, progress=progress, **settings
        )
    page = write_validation(result, output, inputs=inputs)
    click.echo(result)
    shell.say(f"Wrote {page}.")
    context.exit(status)
