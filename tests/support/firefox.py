"""Debian's own Firefox, driven over WebDriver BiDi. Playwright drives only its own build of it."""

import itertools
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

from support.browsing import PATIENT_PAGE
from support.databases import require

# With no name resolved and no proxy, it reaches only the test's own server, by its number.
_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
_KEYS = {"Enter": "\ue006", "Shift": "\ue008", "Control": "\ue009", "Space": " "}


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._call("session.new", capabilities={})
        self._call("script.addPreloadScript", functionDeclaration=f"() => {PATIENT_PAGE}")
        # In the first tab, the address bar has the focus.
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def press(self, *chords):
        """Each is a character, or a name such as "Enter" or "Shift+X"."""
        actions = []
        for chord in chords:
            keys = [_KEYS.get(key, key) for key in chord.split("+")]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._call("input.performActions", context=self._context, actions=[keyboard])

    def wait_for(self, selector, words=""):
        script = f"document.querySelector({json.dumps(selector)})?.textContent"
        for _ in range(1200):
            # While a page gives way to the next, there is an error and no result.
            found = self._send(
                "script.evaluate", expression=script, target={"context": self._context}, awaitPromise=False
            )
            text = found.get("result", {}).get("result", {}).get("value")
            if text is not None and words in text:
                return
            time.sleep(0.1)
        raise AssertionError(f"{selector} says {text!r}, not {words!r}")

    def _call(self, method, **params):
        answer = self._send(method, **params)
        assert answer["type"] == "success", answer
        return answer["result"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        return json.loads(self._socket.recv(timeout=60))


@contextmanager
def firefox(profile):
    executable = shutil.which("firefox-esr")
    require(executable, "firefox-esr")
    profile.mkdir()
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in _OFFLINE.items()))
    command = [executable, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    environment = {"HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://127\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.kill()
