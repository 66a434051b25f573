"""The review command."""

import click


@click.command("review")
def review_command() -> None:
    """Check candidates by ear, in a browser.

    \b
    Example:
      birdhmm review model.h5 events.csv -o verdicts.csv
    """
