"""Contacts, and what backfill finds for them."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    texts = (
        *("mode", "station", "station_locator", "locator", "declared_propagation"),
        *("report_sent", "report_received", "comment", "mechanism", "confidence"),
    )
    numbers = (
        *("frequency_mhz", "station_latitude", "station_longitude", "station_altitude_m"),
        *("latitude", "longitude", "altitude_m", "distance_km", "power_w"),
    )
    op.create_table(
        "sondecast_contacts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at_s", sa.BigInteger, nullable=False),
        sa.Column("band", sa.Text, nullable=False),
        sa.Column("call", sa.Text, nullable=False),
        sa.Column("log_name", sa.Text, nullable=False),
        sa.Column("log_line", sa.Integer, nullable=False),
        sa.Column("twin_id", sa.Integer),
        *(sa.Column(name, sa.Text) for name in texts),
        *(sa.Column(name, sa.Double) for name in numbers),
        sqlite_autoincrement=True,
    )
    for columns in (["at_s"], ["distance_km"], ["mechanism"], ["confidence"], ["call", "at_s"]):
        op.create_index(f"ix_sondecast_contacts_{'_'.join(columns)}", "sondecast_contacts", columns)

    contact = sa.ForeignKey("sondecast_contacts.id", ondelete="CASCADE")
    op.create_table(
        "sondecast_findings",
        sa.Column("contact_id", sa.Integer, contact, primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("data", sa.JSON),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("at_s", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="1"),
        sa.Column("due_at_s", sa.Double, index=True),
        sa.Index("ix_sondecast_findings_source_state", "source", "state"),
    )
