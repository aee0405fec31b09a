"""Runs the main job with the weldwatch that is installed beside this Python, in a folder outside any checkout."""

import json
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import weldwatch

PROGRAM = Path(sys.executable).with_name("weldwatch")


def output_of(folder, *arguments):
    return subprocess.check_output([PROGRAM, *arguments], cwd=folder, text=True)


def check_demo_and_pages(folder):
    command = [PROGRAM, "demo", "--data", "demo", "--serve"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as demo:
        try:
            said = {}
            for line in demo.stdout:
                label, _, value = line.partition(":")
                said[label] = value.strip()
                if label == "Review films":
                    break
            assert "J-901" in (folder / said["Report"]).read_text()
            check_pages(said["Review films"], cracked_film(folder))
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


def cracked_film(folder):
    found = output_of(folder, "query", "--data", "demo", "--class", "crack", "--joint", "J-901", "--format", "json")
    return json.loads(found)[0]["film_id"]


def check_pages(sign_in_link, film):
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    browser.open(sign_in_link)
    viewer = browser.open(urljoin(sign_in_link, f"/films/{film}")).read().decode()
    assets = re.findall(r'"(/static/[^"]+)"', viewer)
    assert any("openseadragon" in asset for asset in assets)
    for asset in assets:
        assert browser.open(urljoin(sign_in_link, asset)).read()


def check_units(folder):
    output_of(folder, "init", "weldwatch.toml", "--systemd", "units", "--gpu")
    assert f"ExecStart={sys.executable} " in (folder / "units" / "weldwatch.service").read_text()
    assert list((folder / "units").glob("*/gpu.conf"))


# A job that a shell started in the background ignores Ctrl-C, and would pass that on to the demo.
signal.signal(signal.SIGINT, signal.default_int_handler)
assert Path(weldwatch.__file__).is_relative_to(sys.prefix), "weldwatch comes from a checkout"
with tempfile.TemporaryDirectory() as scratch:
    check_demo_and_pages(Path(scratch))
    check_units(Path(scratch))
print(f"weldwatch {weldwatch.__version__} works as installed, on Python {sys.version.split()[0]}")
