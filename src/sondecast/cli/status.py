"""``sondecast status``."""

from pathlib import Path

import click

from sondecast.cli._service import service_options, settings_from


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print it all as JSON.")
@click.option("--check", is_flag=True, help="Exit 1 if there is an alert, for a monitor.")
@service_options
def command(
    as_json: bool, check: bool, config_file: Path | None, output: str | None, state: str | None
) -> None:
    """Show each feed's age, the sweep hour by hour, gaps, queues, failures and transport.

    \b
    Examples:
      sondecast status
      sondecast status --config /etc/sondecast/sondecast.toml --json
    """
    import msgspec

    from sondecast.cli._status_text import status_lines
    from sondecast.jobs.status import read_status

    status = read_status(settings_from(config_file, output, state))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(status)).decode())
    else:
        click.echo("\n".join(status_lines(status)))
    troubles = status.alerts
    if status.service == "neverStarted" and not status.feeds:
        # A monitor that looks in the wrong place must not pass for ever.
        troubles = [*troubles, "there is no service and no forecast here; check --config"]
    if check and troubles:
        click.echo(f"error: {troubles[0]}", err=True)
        raise click.exceptions.Exit(1)
