"""Files as labs save and damage them, from the share to the report, with nothing replaced."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.film_files import by_pillow, deep, diconde, jpeg, png, rgb, tiff
from support.lab import Lab
from weldwatch.archive.films import Archive
from weldwatch.domain import Kind
from weldwatch.simulator import simulate_film


def zeroed(content, start, end):
    first, last = int(len(content) * start), int(len(content) * end)
    return content[:first] + bytes(last - first) + content[last:]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    film = simulate_film(4, [Kind.CRACK], length_mm=50)
    pixels, shot = film.pixels, jpeg(film.pixels)
    turned = Image.Exif()
    turned[0x0112] = 6
    files = {
        "whole/a.png": png(pixels),
        "whole/16.tif": tiff(deep(pixels), compression="lzw"),
        "whole/12.tif": tiff(deep(pixels, 12)),
        "whole/48.png": png(rgb(deep(pixels))),
        "whole/IM0001": diconde(deep(pixels)),
        "whole/turned.jpg": jpeg(np.rot90(pixels), exif=turned, dpi=(72, 72)),
        "whole/pages.tif": tiff(pixels, pixels[::-1].copy()),
        "damaged/cut.jpg": shot[: len(shot) * 3 // 4],
        "damaged/tail.jpg": zeroed(shot, 0.7, 1),
        "damaged/hole.jpg": zeroed(shot, 0.4, 0.5),
        "damaged/rows.tif": zeroed(tiff(pixels), 0.4, 0.7),
        "damaged/text.png": b"not a picture",
        "damaged/blank.bmp": by_pillow(np.full_like(pixels, 200), "BMP"),
    }
    with Lab(tmp_path_factory.mktemp("real"), real_model=True, mm_per_px=film.mm_per_px) as lab:
        for name, content in files.items():
            lab.put(name, content)
        lab.put("copy.png", files["whole/a.png"])
        lab.put("empty.jpg", b"")
        lab.put("Thumbs.db")
        lab.shape, lab.names = pixels.shape, {*files, "copy.png", "empty.jpg", "Thumbs.db"}
        lab.report = Path(lab.run("run", "--watch", lab.share, "--once").output.strip())
        yield lab


def test_every_file_is_accounted_for_and_no_damaged_one_is_clear(lab):
    rows = json.loads(lab.run("films", "--format", "json").output)
    by_name = {os.path.relpath(row["path"], lab.share): row for row in rows}
    assert (len(rows), by_name.keys()) == (len(lab.names), lab.names)
    report = lab.report.read_text()
    for name, row in by_name.items():
        if name.startswith("damaged/"):
            assert (row["status"], bool(row["reason"])) == ("not_evaluable", True), name
            assert Path(name).name in report
    assert {by_name[f"damaged/{name}"]["state"] for name in ("cut.jpg", "hole.jpg", "text.png")} == {"failed"}
    states = [by_name[name]["state"] for name in ("copy.png", "empty.jpg", "Thumbs.db")]
    assert states == ["duplicate", "failed", "ignored"]


def test_each_form_shows_the_crack_in_one_upright_frame(lab):
    archive = Archive(lab.settings.archive_folder)
    for name in (name for name in lab.names if name.startswith("whole/")):
        (result,) = lab.results(lab.film(name))
        assert (result.status, result.scale_source) == ("suspect", "settings"), name
        assert {(page["height"], page["width"]) for page in result.pages} == {lab.shape}, name
        assert len(result.pages) == (2 if name == "whole/pages.tif" else 1)
        assert archive.overlay(result.pictures_key).startswith(b"\xff\xd8")


def test_status_shows_the_device_and_require_gpu_refuses_a_cpu(lab):
    assert "CPU" in lab.health().device.upper() or "GPU" in lab.health().device.upper()
    # This spares the import of TensorFlow. The tests of the models have it look for a GPU.
    refused = lab.spawn("run", WELDWATCH_REQUIRE_GPU="true", WELDWATCH_RUNTIME="openvino")
    assert refused.finish() == 2
    assert "require_gpu is set" in refused.lines[-1]
    assert not refused.events("ready")


def test_the_main_process_does_not_import_tensorflow():
    modules = "weldwatch.service.daemon, weldwatch.service.batch, weldwatch.web.app"
    code = f"import sys, {modules}; print(sorted({{'tensorflow', 'keras'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
