"""No archive's pressure levels give a contact a duct's loss, however clear their layer is."""

from msgspec.structs import replace

from sondecast.contacts.backfill.mechanism import explain
from tests.backfill.support import DUCT


def test_the_same_duct_has_a_loss_only_on_a_model_s_own_levels(club):
    club.log(DUCT)
    club.enrich("hrrr", "terrain")
    contact, found = club.contacts()["Q1DUC"], club.findings()
    terrain, air = found["Q1DUC", "terrain"], found["Q1DUC", "hrrr"]
    native = explain(contact, [terrain, air]).record
    assert native.mechanism == "duct"
    others_db = {name: db for name, db in native.losses_db.items() if name != "duct"}
    for source in ("hrrr", "narr", "world"):
        coarse = replace(air, source=source, data=air.data | {"levels": "pressure"})
        why = explain(contact, [terrain, coarse]).record
        assert (why.mechanism, why.confidence, why.losses_db) == ("duct", "low", others_db)
        assert any("These levels cannot give its loss" in line for line in why.evidence)
