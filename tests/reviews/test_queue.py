from support.review_lab import flag
from weldwatch.assessment.sampling import Lane
from weldwatch.domain import Disposition, Status
from weldwatch.store.review_queue import list_queue, queue_size


def queued(lab, share, **options):
    return [entry.film_id for entry in lab.read(list_queue, share, **{"limit": 1000} | options)]


def test_the_worst_film_comes_first_and_a_disposition_takes_it_out(lab):
    blurred = lab.add_film(status=Status.NOT_EVALUABLE)
    pore, older, newer = lab.add_film(flag("pore")), lab.add_film(flag("crack")), lab.add_film(flag("crack"))
    lab.add_film()
    assert queued(lab, 0) == [older, newer, pore, blurred]
    assert queued(lab, 0, limit=2, offset=2) == [pore, blurred]

    lab.decide(older, "dispose", Disposition.REPAIR)
    lab.decide(newer, "dismiss", 1)
    assert queued(lab, 0) == [pore, newer, blurred]
    size = lab.read(queue_size, 0)
    assert (size.suspect, size.not_evaluable, size.spot_checks) == (2, 1, 0)
    assert size.oldest == lab.film(blurred).digitized_at


def test_by_default_every_clear_film_is_queued_last(lab):
    clear = [lab.add_film() for _ in range(7)]
    flagged = [*(lab.add_film(flag("pore")) for _ in range(6)), lab.add_film(status=Status.NOT_EVALUABLE)]
    assert queued(lab, lab.settings.spot_check_share) == flagged + clear
    lab.decide(clear[0], "dispose", Disposition.ACCEPT, "sound")
    assert lab.read(queue_size, lab.settings.spot_check_share).spot_checks == 6


def test_repairs_and_reshoots_are_read_also_where_the_lab_chose_spot_checks(lab):
    films = [lab.add_film(name=f"{name}.png") for name in ("J-1", "J-1_R1", "J-1_RS")]
    for film in films:
        lab.decide(film, "set_joint", "J-1")
    assert queued(lab, 0) == films[1:]


def test_a_share_of_clear_films_is_drawn_and_reached_despite_a_backlog(lab):
    clear = [lab.add_film() for _ in range(40)]
    drawn = {share: queued(lab, share, lane=Lane.SPOT_CHECK) for share in (0, 0.05, 0.5, 1)}
    assert drawn[0] == []
    assert 1 <= len(drawn[0.05]) <= 3
    assert 18 <= len(drawn[0.5]) <= 22
    assert drawn[1] == clear

    for kind in ["crack"] * 5 + ["pore"] * 6:
        lab.add_film(flag(kind))
    foretold = queued(lab, 0.5, limit=11)
    worked = []
    for _ in foretold:
        worked += queued(lab, 0.5, limit=1)
        lab.decide(worked[-1], "dispose", Disposition.RESHOOT)
    assert worked == foretold
    assert [place for place, film in enumerate(worked, 1) if film in clear] == [10]
