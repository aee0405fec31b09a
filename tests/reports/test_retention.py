from sqlalchemy import select, update

from support.report_records import at, flaw
from weldwatch.archive.films import Archive
from weldwatch.domain import Disposition, Kind
from weldwatch.records.retention import prune_originals
from weldwatch.store.tables.ledger import films


def test_originals_stay_while_their_film_is_undecided_or_their_joint_is_open(any_lab):
    lab, archive = any_lab, Archive(any_lab.settings.archive_folder)
    archive.prepare()

    def kept(spot_check_share=0):
        with lab.database.begin() as connection:
            connection.execute(update(films).where(films.c.copied_at.is_(None)).values(copied_at=at(8), pruned_at=None))
        prune_originals(lab.database, archive, at(0, days=99), at(0, days=99), spot_check_share)
        with lab.database.connect() as connection:
            return set(connection.scalars(select(films.c.relative_path).where(films.c.pruned_at.is_(None))))

    lab.log(J1="W-1", J2="W-1")
    crack = lab.film("J-1_0-10.jpg", at(8), flaw(Kind.CRACK, 9))
    lab.film("J-1_10-20.jpg", at(8))
    lab.film("J-2.jpg", at(8))
    lab.film("unnamed.jpg", at(8), reason="blurred")
    joint = {"J-1_0-10.jpg", "J-1_10-20.jpg"}
    assert kept(spot_check_share=1) == {*joint, "J-2.jpg", "unnamed.jpg"}
    assert kept() == {*joint, "unnamed.jpg"}
    lab.review(crack, at(9), Disposition.REPAIR, confirm=[1])
    assert kept() == {*joint, "unnamed.jpg"}
    lab.review(lab.film("J-1_0-10_R1.jpg", at(10)), at(11), Disposition.ACCEPT)
    assert kept() == {"unnamed.jpg"}
