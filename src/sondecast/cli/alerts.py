"""``sondecast alerts``: check the ``[[alerts]]`` once, and send what is new."""

from datetime import UTC, datetime

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, utc_instant
from sondecast.errors import InputError, SondecastError


@click.command()
@option.dry_run(help="Print the messages, and neither send nor remember them.")
@click.option(
    "--now", callback=utc_instant, metavar="T", help="Check as if it were this time, in UTC."
)
@click.option("--test", is_flag=True, help="Send a test message to every address.")
@option.published
@option.mirror
@option.state
@option.config
def command(is_dry_run: bool, now: datetime | None, test: bool, mirror: str | None) -> None:
    """Send a message about good days and openings that are new, and those that are called off.

    The service does this by itself after each publication.

    \b
    Examples:
      sondecast alerts --dry-run
      sondecast build; sondecast alerts
    """
    from sondecast.alerts.check import check_alerts, try_addresses
    from sondecast.alerts.message import HOW_TO_SEE_WHY, LOCAL_SITE
    from sondecast.config import FILE_NAME

    config = chosen_config()
    if not config.alerts:
        raise InputError(f'there is no alert; add [[alerts]] with to = "ADDRESS" to {FILE_NAME}')
    if test and (is_dry_run or now):
        raise click.UsageError("--test takes no --dry-run or --now")
    if test:
        checked = try_addresses(config)
        lines = [f"Sent a test to {it.label}." for it, _ in checked.sent]
    else:
        checked = check_alerts(config, now or datetime.now(UTC), mirror, is_dry_run)
        lines = [
            f"Would send to {to.label}:\n{it.title}\n\n{it.body}\n"
            if is_dry_run
            else f"Sent to {to.label}: {it.title}"
            for to, it in checked.sent
        ]
        if lines and not config.web.address:
            lines.append(f"Links lead to {LOCAL_SITE}, until you set address under [web].")
        lines += [f"{rule.name} is in its quiet hours." for rule in checked.quiet]
    again = "" if test else ", which the next check sends again"
    not_taken = f"the service did not take the message{again}; {HOW_TO_SEE_WHY}"
    failures = [*checked.faults, *(f"{it.label}: {not_taken}" for it in checked.undelivered)]
    if lines or not failures:
        click.echo("\n".join(lines) or "Nothing is new.")
    if failures:
        raise SondecastError("\n".join(failures))
