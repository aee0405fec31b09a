import io
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from support.review_lab import PASSWORD, flag, plain_film
from support.weld_records import lettered
from weldwatch import web
from weldwatch.cli import build_app
from weldwatch.config import load_settings
from weldwatch.errors import InputError, SettingsError
from weldwatch.records import users
from weldwatch.records.users import csrf_token, one_time_link
from weldwatch.service.reporting import write_batch_report
from weldwatch.store.reviews import revision_of
from weldwatch.store.users import Purpose, Role, list_tokens
from weldwatch.web.access import CSRF_HEADER, SESSION_COOKIE
from weldwatch.web.server import WebServer
from weldwatch.web.static_files import STATIC

ROLES = ["viewer", "inspector", "admin"]
OPEN = {"/sign-in", "/healthz", STATIC + "/{path}"}
LEAST_ROLE = {
    ("POST", "/api/v1/films/{film_id}/decisions"): "inspector",
    ("POST", "/joint/coverage"): "inspector",
    ("POST", "/examination"): "inspector",
    ("POST", "/techniques"): "inspector",
    ("POST", "/techniques/withdraw"): "inspector",
    ("POST", "/weld-logs/preview"): "inspector",
    ("POST", "/weld-logs/load"): "inspector",
    ("POST", "/weld-logs/forget"): "admin",
    ("GET", "/people"): "admin",
    ("POST", "/people/{name}"): "admin",
    ("POST", "/tokens/{token_id}/revoke"): "admin",
}
# These need a joint, a lot or a file, which test_welds.py gives them.
NEEDS_A_JOINT = re.compile(r"/(joint/|lot$|examination$|examinations/|techniques/|weld-logs/|documents/|dossier)")


def sign_in(client, name, password=PASSWORD, destination="/", **options):
    token = re.search(r'name="csrf_token" value="(.+?)"', client.get("/sign-in").text)[1]
    form = {"name": name, "password": password, "csrf_token": token}
    return client.post("/sign-in", params={"next": destination}, data=form, **options)


def test_every_route_with_no_credentials_and_with_each_role(lab):
    film = lab.add_film(flag("crack"), pixels=plain_film(), lettering=(lettered("J-1"),))
    report = write_batch_report(lab.database, lab.settings, [film]).relative_to(lab.settings.reports_folder)
    lab.secret("spare", "viewer")
    values = {"film_id": film, "key": lab.film(film).pictures_key, "path": report, "name": "spare"}
    values |= {
        "subject": "films",
        "format": "csv",
        "token_id": 1,
        "page": 1,
        "number": 1,
        "revision": 0,
        "ending": "html",
        "layer": 0,
        "column": 0,
        "row": 0,
    }
    queries = {
        "joint": {"name": "J-1"},
        "welder": {"name": "W-07"},
        "joints": {"joint": "J-1"},
        "groups": {"by": "class"},
        "{row}": {"low": 0, "high": 255},
        "window": {"x": 0, "y": 0, "width": 99, "height": 99},
        "sketch": {"x": 0, "y": 0, "width": 99, "height": 99},
    }
    routes = [
        (method, route.path_format)
        for route in iter_route_contexts(lab.app.routes)
        for method in route.methods or ["GET"]
    ]
    closed = sorted(route for route in routes if route[1] not in OPEN and route[0] != "HEAD")
    assert set(LEAST_ROLE) < set(closed)

    def call(client, method, path):
        body = {}
        if path.startswith("/people/"):
            body = {"data": {"enabled": "true"}}
        elif method == "POST" and path.startswith("/api/"):
            body = {"json": {"action": "scale", "mm_per_px": 0.1, "revision": lab.read(revision_of, film)}}
        query = queries.get(path.rpartition("/")[2])
        return client.request(method, path.format(**values), params=query, **body)

    stranger = lab.client()
    for method, path in closed:
        answer = call(stranger, method, path)
        if path.startswith(("/api/", "/metrics")):
            assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), path
        else:
            assert (answer.status_code, answer.content) == (303, b""), path
            assert answer.headers["Location"].startswith("/sign-in"), path
    assert list(stranger.get("/healthz").json()) == ["status"]

    for role in ROLES:
        client = lab.client(role)
        for method, path in closed:
            answer = call(client, method, path)
            if ROLES.index(role) < ROLES.index(LEAST_ROLE.get((method, path), "viewer")):
                assert answer.status_code == 403, (role, path)
            elif NEEDS_A_JOINT.match(path):
                assert answer.status_code in (400, 404), (role, path)
            elif (method, path) == ("POST", "/account"):
                assert "password is wrong" in answer.text
            else:
                assert answer.status_code < 400, (role, path, answer.text)
                assert not answer.headers.get("Location", "").startswith("/sign-in?"), path
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"], path
            assert answer.headers["Cache-Control"] == "no-store", path
    assert [each.decided_by for each in lab.trail(film)] == ["inspector1", "admin1"]


def test_a_stranger_gets_only_the_files_of_the_sign_in_page(lab):
    stranger, viewer = lab.client(), lab.client("viewer")
    folder = Path(web.__file__).parent / "static"
    files = {f"{STATIC}/{path.relative_to(folder)}" for path in folder.glob("**/*.*")}
    needed = set(re.findall(r'"(/static/.+?)"', stranger.get("/sign-in").text))
    assert {path for path in files if stranger.get(path).status_code == 200} == needed < files
    assert {viewer.get(path).status_code for path in files} == {200}

    def is_kept(client, name):
        return "max-age" in client.get(f"{STATIC}/{name}").headers.get("Cache-Control", "")

    assert is_kept(viewer, "filters.js")
    assert not is_kept(stranger, "filters.js")
    assert not is_kept(viewer, "missing.js")


def test_a_revoked_tokens_number_is_not_used_again(database):
    with database.begin() as connection:
        users.add_user(connection, "mes", Role.VIEWER, None)
        users.issue_secret(connection, "mes", Purpose.TOKEN, None)
        users.revoke_token(connection, 1)
        users.issue_secret(connection, "mes", Purpose.TOKEN, None)
        assert [token.id for token in list_tokens(connection)] == [2]


def test_a_cookie_changes_nothing_without_its_own_csrf_token(lab):
    film = lab.add_film(flag("crack"))
    session = lab.secret("inspector1", "inspector", Purpose.SESSION)
    client = lab.client()
    client.cookies[SESSION_COOKIE] = session
    decision = {"action": "disposition", "disposition": "repair", "revision": lab.read(revision_of, film)}

    def post(headers):
        return client.post(f"/api/v1/films/{film}/decisions", json=decision, headers=headers).status_code

    assert post({}) == post({CSRF_HEADER: csrf_token("another session")}) == 403
    assert client.post("/sign-out").status_code == 403
    assert client.post("/sign-in", data={"name": "a", "password": "b"}).status_code == 403
    assert lab.trail(film) == []
    assert post({CSRF_HEADER: csrf_token(session)}) == 201


def test_guessing_is_throttled_without_locking_the_person_out_elsewhere(lab):
    lab.add_user("inspector1", "inspector")
    client = lab.client()
    assert [sign_in(client, name, "wrong").status_code for name in ["inspector1", "Inspector1 "] * 3] == [401] * 5 + [
        429
    ]
    refused = sign_in(client, "inspector1")
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= 300

    through_proxy = {"X-Forwarded-For": "192.0.2.7", "X-Forwarded-Proto": "https"}
    welcomed = sign_in(client, "INSPECTOR1", destination="//elsewhere.example/", headers=through_proxy)
    assert welcomed.headers["Location"] == "/"
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(welcomed.headers["Set-Cookie"].split("; "))


def test_a_new_password_ends_other_sessions_and_signing_out_ends_this_one(lab):
    lab.add_user("viewer1", "viewer")
    here, elsewhere = lab.client(), lab.client()
    sign_in(here, "viewer1")
    elsewhere.cookies[SESSION_COOKIE] = lab.secret("viewer1", "viewer", Purpose.SESSION)
    assert elsewhere.get("/api/v1/films").status_code == 200

    def post(path, **form):
        return here.post(path, data=form | {"csrf_token": csrf_token(here.cookies[SESSION_COOKIE])})

    assert post("/account", old=PASSWORD, new="x" * 12, again="y" * 12).status_code == 400
    assert post("/account", old=PASSWORD, new="x" * 12, again="x" * 12).status_code == 303
    assert (here.get("/api/v1/films").status_code, elsewhere.get("/api/v1/films").status_code) == (200, 401)

    session = here.cookies[SESSION_COOKIE]
    post("/sign-out")
    assert lab.read(users.holder_of, session, Purpose.SESSION) is None


def test_a_sign_in_needs_the_password_and_lasts_its_hours(lab, monkeypatch):
    lab.add_user("viewer1", "viewer")
    client, guesser = lab.client(), lab.client()
    assert sign_in(client, "viewer1").status_code == 303
    assert sign_in(guesser, "viewer1", PASSWORD.upper()).status_code == 401
    guesser.cookies[SESSION_COOKIE] = "ww_made-up"
    assert guesser.get("/api/v1/films").status_code == 401

    for hours, code in ((11.9, 200), (12.1, 401)):
        later = datetime.now(UTC) + timedelta(hours=hours)
        monkeypatch.setattr("weldwatch.store.users.datetime", SimpleNamespace(now=lambda _, later=later: later))
        assert client.get("/api/v1/films").status_code == code


def test_a_link_works_once_and_a_secret_only_for_its_purpose_and_time(lab):
    link = one_time_link(lab.database, lab.settings, base_url=lab.url)
    first, second = lab.client(), lab.client()
    assert second.get("/api/v1/films", headers={"Authorization": f"Bearer {link.split('=')[1]}"}).status_code == 401
    assert first.get(link, follow_redirects=True).url.path == "/"
    assert second.get(link).status_code == 401
    assert sign_in(second, "demo", "").status_code == 401

    with lab.database.begin() as connection:
        users.set_enabled(connection, "demo", False)
        users.set_enabled(connection, "demo", True)
        expired = users.issue_secret(connection, "demo", Purpose.TOKEN, timedelta(seconds=-1))
    assert first.get("/api/v1/films").status_code == 401
    assert second.get("/api/v1/films", headers={"Authorization": f"Bearer {expired}"}).status_code == 401


def test_only_reports_are_served_from_the_reports_folder(lab):
    lab.settings.reports_folder.mkdir()
    (lab.settings.data / "private.html").write_text("private")
    client = lab.client("admin")
    for path in ("..%2Fprivate.html", "..%2Fweldwatch.sqlite", "missing.html"):
        assert client.get(f"/reports/{path}").status_code == 404


def test_links_to_the_viewer_use_the_public_address():
    assert load_settings().viewer_url(7) == "http://127.0.0.1:8750/films/7"
    public = load_settings(web_url="https://weldwatch.example")
    assert public.viewer_url(7, 2) == "https://weldwatch.example/films/7?indication=2"
    with pytest.raises(SettingsError, match="sub-path"):
        load_settings(web_url="https://plant.example/weldwatch")


def test_a_taken_port_is_named(lab):
    port = httpx.URL(lab.url).port
    with pytest.raises(SettingsError, match=f"127.0.0.1 port {port}"):
        WebServer(lab.app, load_settings(web_port=port))


def test_a_user_added_at_the_terminal_reaches_what_serve_serves(tmp_path, monkeypatch, capsys):
    def weldwatch(*words, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        build_app()(["users", *words, "--data", str(tmp_path)], standalone_mode=False)
        return capsys.readouterr().out

    with pytest.raises(InputError, match="10 to 256 characters"):
        weldwatch("add", "admin1", typed="short\n")
    weldwatch("add", "Admin1", "--role", "admin", typed=f"{PASSWORD}\r\n")
    weldwatch("add", "mes", "--no-password")
    with pytest.raises(InputError, match="already a user named admin1"):
        weldwatch("add", "ADMIN1", "--no-password")
    before = datetime.now(UTC)
    token = weldwatch("token", "mes", "--label", "plant", "--days", "30").strip()
    listed = re.fullmatch(r"admin1  admin\nmes     viewer\n  token 1, .* until (\S+)  plant\n", weldwatch("list"))
    assert listed[1] in {f"{moment + timedelta(30):%Y-%m-%d}" for moment in (before, datetime.now(UTC))}
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("*.sqlite*"))
    assert b"$argon2id$" in stored
    assert token.encode() not in stored

    command = [sys.executable, "-m", "weldwatch", "serve", "--data", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                bearer = {"Authorization": f"Bearer {token}"}
                assert client.get("/people", headers=bearer).status_code == 403
                weldwatch("role", "mes", "admin")
                assert client.get("/people", headers=bearer).status_code == 200
                weldwatch("revoke", "1")
                assert client.get("/people", headers=bearer).status_code == 401
                assert sign_in(client, "admin1").status_code == 303
        finally:
            server.terminate()
    assert server.returncode == 0
