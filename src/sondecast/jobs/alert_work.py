"""The job that checks the ``[[alerts]]``, and sends what is new."""

from datetime import UTC, datetime

from sondecast.alerts.check import check_alerts
from sondecast.errors import InputError
from sondecast.jobs.causes import NOT_DELIVERED, cause_of
from sondecast.jobs.job import Job, Result, Settings
from sondecast.jobs.notices import Notify


def run_alerts(job: Job, settings: Settings, notify: Notify) -> Result:
    checked = check_alerts(settings.config, datetime.now(UTC), settings.mirror)
    if checked.faults:
        return Result("failed", "; ".join(checked.faults), cause_of(InputError()))
    if checked.undelivered:
        return Result("failed", ", ".join(it.label for it in checked.undelivered), NOT_DELIVERED)
    return Result("done", "; ".join(f"told {it.label}" for it, _ in checked.sent))
