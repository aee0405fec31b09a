import csv
import html
import io
import re
import zipfile

from support.review_lab import flag
from support.weld_records import Records, found
from weldwatch.domain import Disposition, Kind
from weldwatch.incidents import IncidentKind
from weldwatch.reports.joints import issuing
from weldwatch.store.incidents import open_incident


def words(answer):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", answer.text)).split())


def hidden(answer):
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', answer.text)
    return {name: html.unescape(value) for name, value in fields}


def test_a_log_is_previewed_then_loaded_and_a_bad_one_changes_nothing(lab):
    client = lab.client("admin")

    def preview(text, **more):
        return client.post("/weld-logs/preview", files={"file": ("C:\\jobs\\week 1.csv", text.encode())}, data=more)

    def joints():
        return [row["joint"] for row in client.get("/api/v1/verdicts").json()["items"]]

    first = preview(f"Joint,Welder,Date,Remark\nJ-1,W-1,03/04/2026,{'x' * 70_000}\nJ-2,W-2,,", date_order="dmy")
    assert "2 new 0 changed" in words(first)
    assert ("2026-04-03" in first.text, "Columns not read: Remark" in first.text, joints()) == (True, True, [])
    assert lab.client("viewer").post("/weld-logs/load", data=hidden(first)).status_code == 403
    assert "week 1.csv" in client.post("/weld-logs/load", data=hidden(first)).text
    assert joints() == ["J-1", "J-2"]
    assert "loaded already" in client.post("/weld-logs/load", data=hidden(first)).text
    assert "J-1 Welders: W-1 → W-9 Welded: 2026-04-03 → none Removed J-2" in words(preview("Joint,Welder\nJ-1,W-9"))
    refused = preview("Joint,Thickness\nJ-1,thick")
    assert (refused.status_code, "week 1.csv was not imported: row 2" in refused.text) == (400, True)

    path = hidden(refused)["path"]
    with lab.database.begin() as connection:
        open_incident(connection, IncidentKind.WELD_LOG, path, "row 9 is bad", lab._start)
    assert "latest version refused" in client.get("/weld-logs").text
    assert "row 9 is bad" in client.get("/welds").text
    client.post("/weld-logs/forget", data={"path": path})
    assert joints() == []


def test_a_joint_does_not_call_an_unread_film_free_of_flaws(lab):
    Records(lab.database, lab.settings).log("Joint", "J-1")
    lab.add_film(name="J-1.png")
    assert "nothing found not read" in words(lab.client("viewer").get("/joint?name=J-1"))


def test_a_joint_goes_from_a_gap_to_a_signed_report(lab, monkeypatch):
    monkeypatch.setattr(issuing, "can_print", lambda: False)
    Records(lab.database, lab.settings).log("Line,Joint,Welder,Diameter,Lot", 'L/1,J-1,<b>W,6",7', "L-2,J-1,W-2,,")
    client = lab.client("inspector")
    first, second = lab.add_film(flag("pore"), name="L 1/J-1_0-1.png"), lab.add_film(name="L 1/J-1_1-2.png")
    lab.decide(first, "dispose", Disposition.RESHOOT, "fogged at one end")
    lab.decide(first, "confirm", 1)
    for film in (first, second):
        lab.decide(film, "dispose", Disposition.ACCEPT, "the fog is off the weld")
    assert client.get("/joint?name=J-1", follow_redirects=True).url.path == "/joints"
    page = client.get("/joint?name=J-1&line=L/1")
    assert "Joint J-1 incomplete" in words(page)
    assert "No usable film of 2-0" in page.text
    assert re.search(r"earlier: reshoot inspector1, \d{4}-\d\d-\d\d \S+ fogged at one end", words(page))
    assert "<b>W" not in page.text
    assert [row["line"] for row in client.get("/api/v1/verdicts?owed=gap").json()["items"]] == ["L/1"]

    stated = hidden(page) | {"film": [first, second], "reason": "two shots do"}
    assert lab.client("viewer").post("/joint/coverage", data=stated).status_code == 403
    assert client.post("/joint/coverage", data=stated | {"film": [first]}).status_code == 409
    assert "Joint J-1 accepted" in words(client.post("/joint/coverage", data=stated, follow_redirects=True))
    assert lab.trail(first)[-1].summary == "Stated that the films of J-1 show the whole weld"

    assert (
        "lowest density must be below" in client.post("/techniques", data={"density_min": "4", "density_max": "2"}).text
    )
    slip = client.post("/techniques", data={"source": "Co-60", "wire": "W12"}, follow_redirects=True).text
    withdrawal = {"entry": re.search(r'name="entry" value="(\d+)"', slip)[1]}
    assert "Co-60" in slip
    assert "Co-60" not in client.post("/techniques/withdraw", data=withdrawal, follow_redirects=True).text
    assert "withdrawn meanwhile" in client.post("/techniques/withdraw", data=withdrawal).text
    sheet = {"line": "L/1", "source": "Se-75", "density_min": "1,8"}
    assert "A density from 1.8" in client.post("/techniques", data=sheet, follow_redirects=True).text
    form = hidden(client.get("/examination", params={"of": stated["key"]})) | {"name": "One", "certificate": "7"}
    assert "Level II or III" in client.post("/examination", data=form | {"level": "I"}).text
    assert lab.client("viewer").post("/examination", data=form | {"level": "II"}).status_code == 403
    assert (
        "RT-00001 rev 0 is signed"
        in client.post("/examination", data=form | {"level": "II"}, follow_redirects=True).text
    )
    report = client.get("/documents/1/0.html")
    assert "Se-75" in report.text
    assert "stated by inspector1: two shots do. The records alone say: no usable film of 2-0" in words(report)
    assert "style-src 'unsafe-inline'" in report.headers["Content-Security-Policy"]
    assert "RT-00001 rev 0, unchanged" in client.post("/examinations/check", files={"file": report.content}).text
    assert "RT-00001" in client.get("/examinations?number=RT-00001").text.partition("<tbody>")[2]
    assert (
        "reports/RT-00001-rev0.html"
        in zipfile.ZipFile(io.BytesIO(client.get("/dossier.zip?line=L/1").content)).namelist()
    )
    assert "J-1" in client.get("/lot", params={"key": "lot|||7"}).text

    withdrawn = client.post("/joint/coverage", data={"key": stated["key"], "reason": "wrong"}, follow_redirects=True)
    assert "out of date" in withdrawn.text


def test_the_pages_take_any_period_keep_it_and_export_it(lab):
    records, client = Records(lab.database, lab.settings), lab.client("viewer")
    records.log("Joint,Welder", "J-1,W-1", "J-2,W-2")
    for name, hours in (("J-1", 0), ("J-2", 24 * 10)):
        film = records.film(f"{name}.png", found(Kind.CRACK, 9), hours=hours)
        records.review(film, "dispose", Disposition.REPAIR)
    march = client.get("/welds?month=2026-03")
    assert "Repair rates 1 Mar 2026 to 31 Mar 2026" in words(march)
    (address,) = re.findall(r'href="(/welder[^"]+)"', march.text)
    assert html.unescape(address) == "/welder?name=W-1&since=2026-03-01&until=2026-03-31"
    assert "W-1 over 7.5% 100.0% 1 of 1" in words(client.get(html.unescape(address)))

    def exported(address):
        return list(csv.DictReader(io.StringIO(client.get(address, follow_redirects=True).content.decode("utf-8-sig"))))

    rates = exported("/welds?since=2026-04-01&until=2026-04-30&export=csv")
    assert [(row["welder"], row["rejected_joints"]) for row in rates] == [("", "1"), ("W-2", "1")]
    assert [row["joint"] for row in exported("/joints?month=2026-03&verdict=repair&export=csv")] == ["J-1"]
    assert "ends before it starts" in client.get("/welds?since=2026-04-01&until=2026-03-01").text
    for address in ("/welds?days=7", "/lots", "/welds/without-film", "/lots?export=xlsx", "/joints?until=2026-03"):
        assert client.get(address, follow_redirects=True).status_code == 200
