import re
from pathlib import Path

import pytest

from support.review_lab import flag
from weldwatch.domain import Status
from weldwatch.history import FILTER_KEYS
from weldwatch.reasons import Why
from weldwatch.service.reporting import write_batch_report


@pytest.fixture
def web_settings(settings):
    return settings.model_copy(update={"web_port": 0})


def pages_of(client, path, **query):
    page = client.get(path, params=query).json()
    yield from page["items"]
    if page["next"]:
        yield from pages_of(client, path, **query | {"after": page["next"]})


def test_a_plant_system_reads_the_history_and_records_decisions(lab):
    films = [lab.add_film(flag("crack"), flag("pore", 500)), lab.add_film(flag("slag")), lab.add_film(flag("crack"))]
    client = lab.client("inspector")
    assert [film["id"] for film in pages_of(client, "/api/v1/films", limit=2)] == films[::-1]
    assert [film["id"] for film in pages_of(client, "/api/v1/queue", limit=2)] == [films[0], films[2], films[1]]

    revision = client.get(f"/api/v1/films/{films[0]}").json()["revision"]
    stale = {"action": "verdict", "numbers": [1], "verdict": "dismissed", "revision": revision}
    for decision in (
        {"action": "verdict", "numbers": [1, 2], "verdict": "confirmed"},
        {"action": "draw", "kind": "slag", "box": [900, 300, 50, 10]},
        {"action": "joint", "joint": "J/14"},
        {"action": "disposition", "disposition": "repair", "reason": "cracked"},
    ):
        revision = client.post(f"/api/v1/films/{films[0]}/decisions", json=decision | {"revision": revision}).json()[
            "revision"
        ]
    conflict = lab.client("inspector", "inspector2").post(f"/api/v1/films/{films[0]}/decisions", json=stale)
    assert (conflict.status_code, conflict.json()["code"]) == (409, "conflict")

    confirmed = pages_of(client, "/api/v1/indications", review="confirmed", limit=1)
    assert [(row["kind"], row["length_mm"]) for row in confirmed] == [("crack", 8), ("pore", 8), ("slag", 5)]
    trail = pages_of(client, "/api/v1/decisions", limit=2)
    assert [row["action"] for row in trail] == ["disposition", "joint", "draw", "verdict", "verdict"]
    (joint,) = pages_of(client, "/api/v1/joints", joint="J/14")
    assert [film["disposition"] for film in joint["films"]] == ["repair"]
    assert client.get("/api/v1/status").json()["review_queue"]["suspect"] == 2

    written = write_batch_report(lab.database, lab.settings, films)
    (report,) = pages_of(client, "/api/v1/reports")
    assert client.get(report["url"].removeprefix(lab.settings.base_url)).content == written.read_bytes()


def test_bad_input_gets_a_message_and_changes_nothing(lab):
    film = lab.add_film(flag("crack"))
    client = lab.client("inspector")
    for query, words in {
        "weldr=W-07": "no filter named 'weldr'",
        "class=dent": "dent",
        "since=whenever": "whenever",
        "after=nonsense": "",
        "limit=1000000": "limit",
        "name=%00": "null character",
    }.items():
        answer = client.get(f"/api/v1/indications?{query}")
        assert (answer.status_code, words in answer.json()["detail"]) == (400, True), query
    assert client.get("/api/v1/exports/films.csv?since=whenever").status_code == 400
    assert [client.get(f"/api/v1/films/{each}").status_code for each in (99, 2**40, 2**70)] == [404, 404, 400]

    revision = client.get(f"/api/v1/films/{film}").json()["revision"]
    for decision, code in (
        ({"action": "verdict", "numbers": [1, 2**70], "verdict": "confirmed"}, 400),
        ({"action": "draw", "kind": "crack", "box": [0, 0, 2**70, 5]}, 400),
        ({"action": "joint", "joint": "J\n1"}, 400),
        ({"action": "disposition", "disposition": "repair", "reason": "\0"}, 400),
        ({"action": "disposition", "disposition": "repair", "decided_by": "inspector2"}, 400),
        ({"action": "disposition", "disposition": "repair", "reason": "x" * 70_000}, 413),
    ):
        assert (
            client.post(f"/api/v1/films/{film}/decisions", json=decision | {"revision": revision}).status_code == code
        )
    assert lab.trail(film) == []


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_the_manual_and_openapi_name_every_route_and_filter(lab):
    paths = lab.client("viewer").get("/api/v1/openapi.json").json()["paths"]
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    documented = set(re.findall(r"\| `(GET|POST) (/[^`?]*)", manual))
    assert documented == {(method.upper(), path.removeprefix("/api/v1")) for path in paths for method in paths[path]}
    assert set(FILTER_KEYS) <= {each["name"] for each in paths["/api/v1/indications"]["get"]["parameters"]}
    assert set(FILTER_KEYS) <= set(re.findall(r"`(\w+)`", manual))
    assert set(FILTER_KEYS) <= set(re.findall(r'name="(\w+)"', lab.client("viewer").get("/search").text))


def test_a_page_gives_its_reasons_as_codes_and_as_a_sentence(lab):
    film = lab.add_film(status=Status.NOT_EVALUABLE)
    detail = lab.client("viewer").get(f"/api/v1/films/{film}").json()
    (page,) = detail["pages"]
    assert [each["code"] for each in page["reasons"]] == ["blurred"]
    assert page["reason"] == detail["film"]["reason"] == Why.BLURRED().text
