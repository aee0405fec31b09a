import base64

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from support.film_files import png, tiff
from support.review_lab import HEIGHT, WIDTH, flag, plain_film
from weldwatch.archive.films import Archive
from weldwatch.domain import Page, Status
from weldwatch.service.reporting import write_batch_report
from weldwatch.store.reviews import revision_of
from weldwatch.web.pyramids import TILE_OVERLAP, TILE_SIZE, Pyramid, Pyramids, Window


def decoded(content):
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)


@settings(max_examples=15)
@given(*[st.integers(1, 1100) | st.sampled_from([511, 512, 513, 1025])] * 2)
def test_tiles_join_into_the_original(height, width):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width), dtype=np.uint8)
    pyramid = Pyramid.of(pixels)
    rows, columns = -(-height // TILE_SIZE), -(-width // TILE_SIZE)

    def inner(column, row):
        tile = decoded(pyramid.tile(0, column, row, Window(0, 255)))
        return tile[TILE_OVERLAP * bool(row) :, TILE_OVERLAP * bool(column) :][:TILE_SIZE, :TILE_SIZE]

    assert np.array_equal(np.block([[inner(c, r) for c in range(columns)] for r in range(rows)]), pixels)
    assert pyramid.tile(0, columns, 0, Window(0, 255)) is None
    assert max(pyramid.layers[-1].shape) <= TILE_SIZE


def test_a_window_shows_one_step_in_sixteen_bits_on_the_right_page(lab):
    faint = np.full((HEIGHT, WIDTH), 40_000, np.uint16)
    faint[:, 100] += 1
    film = lab.add_film(content=tiff(plain_film(), faint), pages=2)
    client = lab.client("viewer")

    assert [client.get(f"/films/{film}/pages/{page}/layout").json()["white"] for page in (1, 2)] == [255, 65535]
    tile = decoded(client.get(f"/films/{film}/pages/2/tiles/0/0/0?low=39998&high=40003").content)
    assert tile[0, 99:102].tolist() == [102, 153, 102]
    assert client.get(f"/films/{film}/pages/3/layout").status_code == 404
    assert client.get(f"/films/{film}/pages/1/window?x={WIDTH}&y=0&width=9&height=9").status_code == 400


def test_a_missing_or_damaged_original_is_named_and_a_failed_file_is_never_decoded(lab):
    pruned, damaged = lab.add_film(flag("crack"), pixels=plain_film()), lab.add_film(flag("crack"))
    failed = lab.add_film(pixels=plain_film(1), status=Status.NOT_EVALUABLE, pages=0)
    lab.archive.discard(lab.film(pruned).sha256)
    client = lab.client("viewer")

    answers = [client.get(f"/films/{film}/pages/1/layout") for film in (pruned, damaged, failed)]
    assert [answer.status_code for answer in answers] == [410, 410, 404]
    assert "cannot be read" in answers[1].text
    assert "no picture of this file" in client.get(f"/films/{failed}").text
    assert not lab.app.state.site.pyramids.cache


def test_the_cache_keeps_to_its_budget(tmp_path):
    archive = Archive(tmp_path)
    films = [archive.keep([png(plain_film(seed))], 1) for seed in range(3)]
    page = Page(width=WIDTH, height=HEIGHT, status=Status.CLEAR)
    one_film = Pyramid.of(plain_film()).size_in_bytes

    pyramids = Pyramids(archive, int(2.5 * one_film))
    for sha256 in films:
        pyramids.warm(sha256, page)
    assert [sha256 for sha256, _ in pyramids.cache] == films[1:]

    tight = Pyramids(archive, one_film // 2)
    viewed = tight.get(films[0], 1)
    tight.prefetch(films[1], page)
    assert tight.get(films[0], 1) is viewed


def test_a_flaw_that_only_a_person_found_keeps_its_crop(lab):
    film, pruned = lab.add_film(flag("pore"), flag("slag", 400), pixels=plain_film()), lab.add_film()
    lab.archive.discard(lab.film(pruned).sha256)
    client = lab.client("inspector")
    lab.decide(film, "confirm", 2)
    for each in (film, pruned):
        drawing = {"action": "draw", "kind": "crack", "box": [900, 300, 50, 10]}
        revision = {"revision": lab.read(revision_of, each)}
        assert client.post(f"/api/v1/films/{each}/decisions", json=drawing | revision).status_code == 201
    _, confirmed, drawn = (row.crop for row in lab.indications(film))
    assert lab.indications(pruned)[0].crop is None

    lab.decide(film, "confirm", 3)
    lab.inspect(film)
    assert [row.crop for row in lab.indications(film)] == [confirmed, drawn]
    address = f"/pictures/{drawn.key}/crops/{drawn.number}"
    assert address in client.get("/search?class=crack").text
    jpeg = client.get(address).content
    assert decoded(jpeg).shape == (200, 320, 3)
    assert base64.b64encode(jpeg) in write_batch_report(lab.database, lab.settings, [film]).read_bytes()
