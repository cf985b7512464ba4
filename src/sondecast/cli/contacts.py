"""``sondecast contacts``."""

import click


@click.group()
def command() -> None:
    """Keep the contacts of your logs, and learn how each one happened.

    \b
    Example:
      sondecast contacts import contest.log rover.adi
      sondecast contacts export --format csv > contacts.csv
    """
