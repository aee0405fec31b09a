from datetime import UTC, datetime

import httpx
import pytest
from argon2 import PasswordHasher
from argon2.profiles import CHEAPEST

from support.browsing import chromium, new_context
from support.databases import migrated
from support.review_lab import Lab
from weldwatch.config import load_settings
from weldwatch.records import users
from weldwatch.store.database import open_database
from weldwatch.web.app import create_app
from weldwatch.web.server import WebServer


@pytest.fixture
def web_settings(tmp_path):
    """In a time zone where it is now about noon, so that today does not end during a test."""
    return load_settings(data=tmp_path / "data", web_port=0, time_zone=f"Etc/GMT{datetime.now(UTC).hour - 12:+}")


@pytest.fixture
def lab(web_settings, monkeypatch):
    """With its pages served on a free port. `lab.client()` calls them as a stranger, or with a role's token."""
    # Hashing is slow by design. The test of `serve` pays the full price.
    monkeypatch.setattr(users, "_hasher", PasswordHasher.from_parameters(CHEAPEST))
    database = open_database(migrated(web_settings))
    lab = Lab(web_settings, database)
    lab.app = create_app(web_settings, database)
    clients = []

    def client(role=None, name=None):
        headers = {"Authorization": f"Bearer {lab.secret(name or f'{role}1', role)}"} if role else {}
        # There is no TLS here, and loading the certificates takes longer than most requests.
        clients.append(httpx.Client(base_url=lab.url, headers=headers, trust_env=False, timeout=60, verify=False))
        return clients[-1]

    with WebServer(lab.app, web_settings) as server:
        lab.url, lab.client = f"http://127.0.0.1:{server.port}", client
        yield lab
        for each in clients:
            each.close()
    database.dispose()


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, lab):
    """Fails the test on a script error, a breach of the content security policy or a request to elsewhere."""
    context = new_context(browser, lab.url, viewport={"width": 1400, "height": 800})
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(lab.url) or faults.append(request.url))
    yield page
    context.close()
    assert faults == []
