import httpx
import pytest

from support.report_records import DAY, Lab, at, flaw, section
from weldwatch.archive.qualifications import Qualified, keep_qualification
from weldwatch.assessment.drift import film_changes
from weldwatch.domain import Kind, Tone, Verdict
from weldwatch.history.drift import read_drift
from weldwatch.records.decisions import Review
from weldwatch.records.users import add_user, issue_secret
from weldwatch.reports.subject import Subject
from weldwatch.store.users import Purpose, Role
from weldwatch.web.app import create_app
from weldwatch.web.server import WebServer

USUAL = {"scale": [0.1] * 20, "grain": [0.3, 0.4] * 10, "exposure": [25, 35] * 10, "wires": [6, 7] * 10}


def qualified(lab, model="ab" * 32):
    keep_qualification(lab.settings.archive_folder, Qualified(model_sha256=model, at=at(1), films=USUAL), "")


def drift(lab):
    with lab.database.connect() as connection:
        return read_drift(connection, lab.settings.archive_folder)


@pytest.mark.parametrize(
    ("name", "values", "said"),
    [
        ("scale", [0.05] * 10, "Scale: about 0.05 mm a pixel on 10 of the latest 10 films. It was 0.1 mm a pixel."),
        ("scale", [0.05] * 9, None),
        ("scale", [0.105] * 30, None),
        ("grain", [0.35] * 17 + [0.6] * 13, "Grain: about 0.6% of white on 13 of the latest 30"),
        ("grain", [0.35] * 21 + [0.6] * 9, None),
        ("exposure", [15] * 12, "The weld's grey: about 15% of white"),
        ("wires", [5] * 30, None),
        ("wires", [4] * 30, "IQI wires seen: about 4"),
    ],
)
def test_a_change_is_told_only_when_many_films_lie_well_beyond_the_qualified_ones(name, values, said):
    assert [text[: len(said or "")] for text in film_changes(USUAL, USUAL | {name: values})] == [said] * bool(said)


def test_flags_are_compared_with_the_first_ones_where_none_came_before(database, settings):
    lab, pores = Lab(database, settings), [flaw(Kind.PORE, 1, 3 * number) for number in range(50)]
    qualified(lab)
    for hour, dismissed in (2, 5), (3, 5), (4, 30):
        assert not drift(lab).changes
        film = lab.film(f"{hour}.jpg", at(hour), *pores)
        with database.begin() as connection:
            review = Review(connection, film, by="inspector1", at=at(hour))
            review.judge(range(1, dismissed + 1), Verdict.DISMISSED, None)
            review.judge(range(dismissed + 1, 51), Verdict.CONFIRMED, Kind.PORE)
    assert drift(lab).changes == ("Flags dismissed: 60% of the latest 50. It was 10%.",)


def test_the_overview_and_the_nightly_report_tell_of_films_since_this_models_qualification(database, settings):
    lab = Lab(database, settings, web_port=0)
    for number, hour in enumerate([0.5] * 3 + [8] * 10):
        read = {"tone": Tone(grey=30, grain=0.9), "inspected": (((0, 0), (9, 0), (9, 9)),)}
        lab.film(f"{number}.jpg", at(hour), read=read)
    qualified(lab, "cd" * 32)
    assert "has not been measured" in drift(lab).summary
    qualified(lab)
    said = "Grain: about 0.9% of white on 10 of the latest 10 films. It was 0.35% of white."
    nightly = lab.publisher.publish_next(Subject.nightly(DAY, lab.settings.calendar), at(12, days=1))
    assert said in section(nightly.read_text(), "summary")
    with database.begin() as connection:
        add_user(connection, "reader", Role.ADMIN, None)
        token = issue_secret(connection, "reader", Purpose.TOKEN, None)
    with WebServer(create_app(lab.settings, database), lab.settings) as server:
        page = httpx.get(
            f"http://127.0.0.1:{server.port}", headers={"Authorization": f"Bearer {token}"}, trust_env=False
        )
    assert said in page.text
