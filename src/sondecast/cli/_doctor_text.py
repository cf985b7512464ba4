"""A feed's checkup, as lines for a terminal."""

from collections import Counter, defaultdict

from sondecast.clock import utc_text
from sondecast.doctor import FeedReport, FieldReport, HostReport
from sondecast.text import printable

_NAMES_SHOWN = 6


def feed_lines(report: FeedReport) -> list[str]:
    faulty = [field for field in report.fields if field.status != "found"]
    has_doubts = faulty or report.notes or any(host.problem for host in report.hosts)
    verdict = "FAILED" if not report.ok else "ok, with warnings" if has_doubts else "ok"
    body = [report.problem] if report.problem else []
    if report.reference_time and report.age_hours is not None:
        kind = "observation" if report.forecast_hour is None and report.fields else "run"
        body.append(f"{kind} {utc_text(report.reference_time)}, {_age(report.age_hours)} old")
    if report.fields:
        counts = Counter(field.status for field in report.fields)
        step = "" if report.forecast_hour is None else f" at hour {report.forecast_hour}"
        body.append(
            f"{len(report.fields)} fields{step}: {counts['found']} found, "
            f"{counts['missing']} missing, {counts['unlike']} unlike their declaration"
        )
    body += [*_fault_lines(faulty), *report.notes, *map(_host_line, report.hosts)]
    # Reasons quote what a host sent.
    lines = [f"{report.model} ({report.label}): {verdict}", *(f"  {printable(x)}" for x in body)]
    if report.remedy:
        lines += ["  To mend it, in sondecast.toml:", *(f"    {line}" for line in report.remedy)]
    return lines


def _fault_lines(faulty: list[FieldReport]) -> list[str]:
    """Fields with the same fault share a line, as one change often touches every level."""
    names = defaultdict(list)
    for field in sorted(faulty, key=lambda field: not field.stops_build):
        reason = field.detail.removeprefix(field.name).lstrip(": ").replace(field.name, "it")
        names[field.status, field.stops_build, reason].append(field.name)
    lines = []
    for (status, stops_build, reason), its in names.items():
        more = f" and {len(its) - _NAMES_SHOWN} more" if len(its) > _NAMES_SHOWN else ""
        effect = "stops a build" if stops_build else "a build goes on"
        line = f"{status} ({effect}): {', '.join(its[:_NAMES_SHOWN])}{more}"
        lines.append(f"{line} – {reason}" if reason else line)
    return lines


def _host_line(host: HostReport) -> str:
    if host.problem:
        return f"{host.host} failed: {host.problem}"
    failures = f", {host.failures} failed" if host.failures else ""
    return (
        f"{host.host}: {host.mib_per_s:.1f} MiB/s, first byte in {host.first_byte_ms} ms "
        f"({host.bytes / 2**20:.1f} MiB in {host.requests} request(s){failures})"
    )


def _age(hours: float) -> str:
    if hours < 1:
        return f"{60 * hours:.0f} min"
    return f"{hours:.1f} h" if hours < 48 else f"{hours / 24:.0f} days"
