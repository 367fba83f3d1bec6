"""The option of the commands that can be resumed."""

import click

from mscfast.cli.shell import OUTPUT_FILE

checkpoint_option = click.option(
    "--checkpoint", type=OUTPUT_FILE, help="The file that keeps finished work.  [default: with the output]"
)
