from datetime import timedelta

from sqlalchemy import select, update

from support.weld_records import NOON, found
from weldwatch.archive.films import Archive
from weldwatch.domain import Disposition, Kind
from weldwatch.records.retention import prune_originals
from weldwatch.store.tables.ledger import films


def test_originals_stay_while_undecided_or_in_an_open_joint(records):
    archive, later = Archive(records.settings.archive_folder), NOON + timedelta(days=99)
    archive.prepare()

    def kept():
        with records.database.begin() as connection:
            connection.execute(update(films).values(copied_at=NOON, sha256=films.c.relative_path))
        prune_originals(records.database, archive, later, later)
        with records.database.connect() as connection:
            return set(connection.scalars(select(films.c.relative_path).where(films.c.pruned_at.is_(None))))

    def decided(name, disposition=Disposition.ACCEPT, *flaws):
        records.review(records.film(name, *flaws), "dispose", disposition, "as seen")

    records.log("Joint,Weld length", "J-1,800", "J-2,400", "J-3,800", "J-4,400")
    decided("J-1_a", Disposition.REPAIR, found(Kind.CRACK, 9))
    decided("nameless", Disposition.REPAIR, found(Kind.CRACK, 9))
    for name in ("J-1_b", "J-2", "J-3_half", "sound"):
        decided(name)
    records.film("J-4")
    records.film("unread")
    for_good = {"nameless", "J-3_half", "J-4", "unread"}
    assert kept() == {*for_good, "J-1_a", "J-1_b"}
    decided("J-1_R1_a")
    assert kept() == for_good
