"""Logs, what each says of each contact, the logbook's own state, and findings' phrases."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_NOT_LOGGED = ("id", "log_name", "log_line", "twin_id", "mechanism", "confidence")
_BY_RULE_OF_THUMB = (
    "This duct's loss is by an older rule of thumb, which ignored the antennas' heights. "
    "The next `sondecast contacts enrich` works it out anew."
)


def upgrade() -> None:
    for name in ("submode", "grids", "station_grids", "other_fields"):
        op.add_column("sondecast_contacts", sa.Column(name, sa.Text))
    op.add_column("sondecast_findings", sa.Column("phrases", sa.Text))
    logs = op.create_table(
        "sondecast_logs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("path", sa.Text, unique=True),
        sqlite_autoincrement=True,
    )
    log = sa.ForeignKey("sondecast_logs.id", ondelete="CASCADE")
    contact = sa.ForeignKey("sondecast_contacts.id", ondelete="CASCADE")
    entries = op.create_table(
        "sondecast_log_entries",
        sa.Column("log_id", sa.Integer, log, primary_key=True),
        sa.Column("contact_id", sa.Integer, contact, primary_key=True, index=True),
        sa.Column("line", sa.Integer, nullable=False),
        sa.Column("logged", sa.Text),
        sa.Column("inherited", sa.Text),
    )
    logbook = op.create_table(
        "sondecast_logbook",
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("is_rehearsal", sa.Boolean, nullable=False),
    )
    connection, stored = op.get_bind(), sa.MetaData()
    contacts = sa.Table("sondecast_contacts", stored, autoload_with=connection)
    findings = sa.Table("sondecast_findings", stored, autoload_with=connection)
    _give_contacts_to_logs(connection, contacts, logs, entries)
    _reopen_lowest_bands(connection, contacts, findings)
    is_rehearsal = _unmix(connection, contacts, findings)
    _reopen_mechanisms(connection, findings)
    connection.execute(logbook.insert().values(revision=0, is_rehearsal=is_rehearsal))


def _give_contacts_to_logs(
    connection: sa.Connection, contacts: sa.Table, logs: sa.Table, entries: sa.Table
) -> None:
    """Make a log for each file name.

    Paths were not kept, so each file claims its own when it is next seen.
    """
    names = sa.select(contacts.c.log_name).group_by(contacts.c.log_name)
    for name in connection.scalars(names.order_by(sa.func.min(contacts.c.id))).all():
        connection.execute(logs.insert().values(name=name))
    numbers = {row.name: row.id for row in connection.execute(logs.select())}
    last_id, page = 0, contacts.select().order_by(contacts.c.id).limit(5000)
    while rows := connection.execute(page.where(contacts.c.id > last_id)).all():
        inherited = [
            {
                "log_id": numbers[row.log_name],
                "contact_id": row.id,
                "line": row.log_line,
                "inherited": json.dumps(
                    {
                        k: v
                        for k, v in row._asdict().items()
                        if k not in _NOT_LOGGED and v is not None
                    }
                ),
            }
            for row in rows
        ]
        connection.execute(entries.insert(), inherited)
        last_id = rows[-1].id


def _reopen_lowest_bands(connection: sa.Connection, contacts: sa.Table, findings: sa.Table) -> None:
    """Forget that 50 and 70 MHz were not asked about, as they are now scored."""
    is_low = contacts.c.band.in_(("50", "70"))
    theirs = findings.c.contact_id.in_(sa.select(contacts.c.id).where(is_low))
    connection.execute(findings.delete().where(theirs))
    connection.execute(contacts.update().where(is_low).values(mechanism=None, confidence=None))


def _reopen_mechanisms(connection: sa.Connection, findings: sa.Table) -> None:
    """Make every mechanism due, for the wave solver. Until then, a duct's loss says what it is."""
    is_mechanism = findings.c.source == "mechanism"
    connection.execute(findings.update().where(is_mechanism).values(due_at_s=0))
    has_duct = findings.c.data["lossesDb"]["duct"].as_float().is_not(None)
    ducted = sa.select(findings.c.contact_id, findings.c.data).where(is_mechanism, has_duct)
    for number, data in connection.execute(ducted).all():
        marked = data | {"evidence": [*data["evidence"], _BY_RULE_OF_THUMB]}
        its = findings.update().where(is_mechanism, findings.c.contact_id == number)
        connection.execute(its.values(data=marked))


def _unmix(connection: sa.Connection, contacts: sa.Table, findings: sa.Table) -> bool:
    """Return whether all findings are made up. If only some are, they go, to be asked anew."""
    is_made_up = sa.func.coalesce(findings.c.data["synthetic"].as_boolean(), False)
    ids = connection.scalars(sa.select(findings.c.contact_id).where(is_made_up).distinct()).all()
    # The stand-in's open sea has no tile to carry a mark, and neither has its "nothing".
    is_sea = sa.func.coalesce(findings.c.data["seaFraction"].as_float(), 0) == 1
    is_real = findings.c.state == "found", findings.c.source != "mechanism", ~is_made_up, ~is_sea
    if not (ids and connection.scalar(sa.select(sa.exists().where(*is_real)))):
        return bool(ids)
    for start in range(0, len(ids), 1000):
        some = ids[start : start + 1000]
        doubtful = findings.c.contact_id.in_(some), ~sa.and_(*is_real)
        connection.execute(findings.delete().where(*doubtful))
        unlabelled = contacts.update().values(mechanism=None, confidence=None)
        connection.execute(unlabelled.where(contacts.c.id.in_(some)))
    return False
