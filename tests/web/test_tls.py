import ssl

import httpx
import pytest

from support.certificates import self_signed
from weldwatch.config import load_settings
from weldwatch.errors import SettingsError
from weldwatch.web.app import create_app
from weldwatch.web.server import WebServer, check_tls


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "weldwatch.example"])
def test_an_address_beyond_loopback_needs_tls(host):
    with pytest.raises(SettingsError, match="in the clear"):
        check_tls(load_settings(web_host=host, web_url="https://weldwatch.example"))
    check_tls(load_settings(web_host=host, web_proxies=["192.0.2.10"]))


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_the_pages_are_served_with_a_certificate(settings, database, tmp_path):
    certificate, key = self_signed(tmp_path)
    settings = settings.model_copy(update={"web_port": 0, "web_certificate": certificate})
    app = create_app(settings, database)
    with pytest.raises(SettingsError, match="web_key"):
        WebServer(app, settings)
    with WebServer(app, settings.model_copy(update={"web_key": key})) as server:
        trusting = ssl.create_default_context(cafile=certificate)
        answer = httpx.get(f"{server.url}/sign-in", verify=trusting, trust_env=False, timeout=60)
    assert (answer.url.scheme, answer.status_code) == ("https", 200)
    assert "Secure" in answer.headers["set-cookie"]
