import html
import re
import time

from support.review_lab import flag, plain_film
from support.weld_records import Records, found
from weldwatch.domain import Disposition, Kind, Status, Verdict


def test_two_inspectors_are_given_different_films_and_a_skipped_one_returns(lab):
    first, second, third = (lab.add_film(flag("crack")) for _ in range(3))
    one, other = lab.client("inspector"), lab.client("inspector", "inspector2")

    def next_for(client, **query):
        return client.get("/queue/next", params=query, follow_redirects=True).url.path

    assert next_for(lab.client("viewer")) == f"/films/{first}"
    assert (next_for(one), next_for(other)) == (f"/films/{first}", f"/films/{second}")
    assert "inspector2 has this film open" in lab.client("viewer").get(f"/films/{second}").text
    assert next_for(one, skip=first) == f"/films/{third}"
    assert next_for(one, skip=third) == "/queue"
    assert next_for(one) == f"/films/{first}"


def test_the_next_film_is_decoded_ahead(lab):
    first, second = (lab.add_film(flag("crack"), pixels=plain_film(seed)) for seed in range(2))
    client = lab.client("inspector")
    client.get("/queue/prefetch", params={"after": first})
    cache = lab.app.state.site.pyramids.cache
    deadline = time.monotonic() + 60
    while not cache and time.monotonic() < deadline:
        time.sleep(0.02)
    assert list(cache) == [(lab.film(second).sha256, 1)]


def test_the_overview_counts_today_and_the_queue_and_says_the_daemon_is_down(lab):
    lab.decide(lab.add_film(flag("crack")), "dispose", Disposition.REPAIR)
    lab.add_film(flag("pore"))
    lab.add_film(status=Status.NOT_EVALUABLE)
    lab.add_film()
    page = lab.client("viewer").get("/").text

    def figures(section):
        markup = page.partition(f'id="{section}"')[2].partition("</section>")[0]
        return {name: int(count) for count, name in re.findall(r"<b>(\d+)</b> ([a-z ]+)", markup) if count != "0"}

    assert figures("today") == {"files seen": 4, "suspect": 2, "nothing found": 1, "not evaluable": 1}
    assert figures("queue") == {"suspect": 1, "not evaluable": 1, "nothing found": 1}
    assert "The daemon is not running" in page
    assert "Nobody is told of a crack" in page


def test_a_dispute_shows_in_the_queue_the_viewer_the_search_and_the_api(lab):
    records, client = Records(lab.database, lab.settings), lab.client("inspector")
    lab.add_film(flag("pore"), name="shaped.png")
    film = records.film("renamed.png", found(Kind.SLAG, 3, first_kind=Kind.LACK_OF_FUSION, second_kind=Kind.SLAG))
    assert "1 to decide, 1 disputed" in client.get("/queue").text
    assert "It may be lack of fusion" in client.get(f"/films/{film}").text
    for query, name in ({"disputed": "true"}, "renamed"), ({"shape": "aspect_ratio>3"}, "shaped"):
        assert re.findall(r"(\w+)\.png", client.get("/search", params=query).text) == [name]
        (item,) = client.get("/api/v1/indications", params=query).json()["items"]
        assert (item["first_kind"], item["aspect_ratio"]) == (
            ("lack_of_fusion", None) if name == "renamed" else (None, 4)
        )
    assert client.get("/search", params={"shape": "size>3"}).status_code == 400


def test_a_welders_page_leads_to_the_joints_with_cracks_and_counts_no_dismissed_flag(lab):
    Records(lab.database, lab.settings).log("Joint,Welder", "J-1,W-07", "J-2,W-07")
    lab.add_film(flag("crack"), name="J-1.png")
    lab.decide(lab.add_film(flag("crack"), flag("slag", 400), name="J-2.png"), "judge", [1, 2], Verdict.DISMISSED, None)
    client = lab.client("viewer")
    page = client.get("/welder?name=W-07").text
    assert "slag" not in page
    address = html.unescape(re.search(r'href="([^"]+)">Joints with cracks', page)[1])
    assert re.findall(r"J-\d", client.get(address).text) == ["J-1"]


def test_pages_say_whose_advice_which_date_and_which_name_is_unknown(lab):
    records, client = Records(lab.database, lab.settings), lab.client("viewer")
    records.log("Joint,Welder,Thickness,Code,Date", "J-01,W-07,10,ISO 5817 B,2025-03-31")
    records.film("J-01.png", found(Kind.UNDERCUT, 5), found(Kind.PORE, 4, 200))

    def words(address):
        return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", client.get(address).text)).split())

    assert "Undercut needs a person Porosity exceeds" in words("/queue")
    assert "welded 2025-03-31" in words("/search?welded=2025-03")
    assert "No indication matches" in words("/search?date=2025-03")
    assert [film["welded_on"] for film in client.get("/api/v1/films?welded=2025-03").json()["items"]] == ["2025-03-31"]
    for address in ("/search?welder=W-7", "/search?welder=W-7&show=joint", "/welder?name=W-7"):
        assert "names the welder 'W-7'. Did you mean W-07?" in words(address)
    assert "Did you mean J-01?" in words("/joint?name=J-1")
    assert "<i>" not in client.get("/search?welder=<i>").text
