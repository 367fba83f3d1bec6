"""``mscfast explain``: the attribute study."""

from pathlib import Path
from typing import Any

import click

from mscfast.cli import shell

_COUNT = click.IntRange(min=1)


def _groups(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    groups = {}
    for text in texts:
        name, _, members = text.partition("=")
        columns = shell.comma_list(context, option, members)
        if not (name and columns) or name in groups:
            raise click.BadParameter(f"write each group once, as NAME=a,b, not as {text!r}.")
        groups[name] = columns
    return groups


def _trees(context: click.Context, option: click.Parameter, text: str) -> tuple[int, ...]:
    return tuple(click.INT(part, option, context) for part in text.split(","))


@click.command("explain")
@click.argument("table", type=shell.EXISTING_FILE)
@click.option("--response", required=True, metavar="COL", help="The rating to explain.")
@click.option(
    "-o", "--output", required=True, type=shell.OUTPUT_FOLDER, metavar="DIR", help="Where to write."
)
@click.option(
    "--attributes", callback=shell.comma_list, metavar="A,B", help="[default: the other numeric columns]"
)
@click.option("--rater", callback=shell.comma_list, metavar="COL", help="Who rated; several columns as A,B.")
@click.option("--item", callback=shell.comma_list, metavar="COL", help="What was rated.")
@click.option("--factor", metavar="COL", help="A column of categories, such as style.")
@click.option("--qips", type=shell.EXISTING_FILE, metavar="TABLE", help="QIPs to join by the item's name.")
@click.option(
    "--group",
    "groups",
    multiple=True,
    callback=_groups,
    metavar="NAME=A,B",
    help="Also shuffle these together.",
)
@click.option(
    "--split",
    type=click.Choice(["both", "raters", "items", "rows"]),
    help="What is new in each test part.  [default: every named grouping]",
)
@click.option("--conditional-p", is_flag=True, help="Give p-values that hold only for these raters or items.")
@click.option(
    "--preset",
    type=click.Choice(["quick", "replication", "spee"]),
    default="quick",
    show_default=True,
    help="The sizes of the loops. The next six options each change one.",
)
@click.option("--outer-splits", type=_COUNT, metavar="N", help="Splits into training and test part.")
@click.option("--settings", type=_COUNT, metavar="N", help="Settings tried in each split.")
@click.option("--random-settings", type=_COUNT, metavar="N", help="How many of those are random.")
@click.option("--inner-splits", type=_COUNT, metavar="N", help="Splits on which settings are compared.")
@click.option("--shuffles", type=_COUNT, metavar="N", help="Shuffles of each attribute in each split.")
@click.option("--fit-shuffles", type=_COUNT, metavar="N", help="Refits on shuffled responses in each split.")
@click.option(
    "--estimator",
    type=click.Choice(["forest", "boosting"]),
    default="forest",
    show_default=True,
    help="The model to tune.",
)
@click.option(
    "--trees",
    default="100",
    callback=_trees,
    metavar="N",
    show_default=True,
    help="Or LOW,HIGH to tune them.",
)
@click.option("--plain-only", is_flag=True, help="Leave out the models that know rater and factor.")
@click.option("--simulated", is_flag=True, help="Label the report as made from simulated data.")
@shell.seed_option
@shell.workers_option
@shell.scheduler_option
def command(table: Path, output: Path, seed: int, scheduler: str | None, **options: Any) -> None:
    """Find which attributes explain a rating.

    TABLE has a row for each rater and item, or for each item. DIR gets report.html, results.json, the tables
    and the figures. Splits are saved as they finish: the same command again resumes.

    \b
      mscfast explain ratings.csv --response beauty --rater subject --item painting -o study
      mscfast explain scores.csv --response mu --qips qips.csv -o study
    """  # noqa: D301  (click's mark for a paragraph that keeps its lines)
    from mscfast.common.runner import cluster_executor
    from mscfast.report.attributes import write_attribute_report
    from mscfast.report.page import check_report_folder
    from mscfast.studies import explain_ratings

    check_report_folder(output, inputs=[path for path in (table, options["qips"]) if path])
    with cluster_executor(scheduler) as executor, shell.progress_bar("Outer splits") as progress:
        checkpoint = output / ".checkpoint"
        study = explain_ratings(
            table, rng=seed, checkpoint=checkpoint, executor=executor, progress=progress, **options
        )
    page = write_attribute_report(study, output)
    for line in study.dropped:
        shell.say(line)
    click.echo("\n".join(filter(None, [study.notice, *study.findings])))
    shell.say(f"The report is {page}")
