import os
import random
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldwatch.config import load_settings
from weldwatch.errors import SettingsError
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.intake import tree as tree_module
from weldwatch.intake.events import Events
from weldwatch.intake.files import FileChangedError, read_chunks, stat_of
from weldwatch.intake.floods import flood_among
from weldwatch.intake.names import path_as_text, reason_to_ignore, text_as_path
from weldwatch.intake.settling import Settling
from weldwatch.intake.tree import ShareLostError, Tree
from weldwatch.service.startup import check_shares


def watched(folder, may_be_empty=False):
    changes = []
    tree = Tree(
        str(folder),
        may_be_empty=may_be_empty,
        on_change=lambda path, _: changes.append(os.path.relpath(path, folder)),
        on_gone=lambda _: None,
        on_answer=lambda: None,
    )
    return tree, changes


@given(st.lists(st.sampled_from([b"\\", b"x", b"e9", b"5c", b"\xe9", b"\xc3", b"\xa9", b"/"])).map(b"".join))
def test_every_name_survives_being_stored_as_text(name):
    text = path_as_text(os.fsdecode(name))
    assert os.fsencode(text_as_path(text.encode().decode())) == name


def test_a_file_is_due_only_after_it_has_been_quiet():
    settling = Settling(quiet=4)
    settling.notice("a", None, now=100)
    settling.notice("a", None, now=103)
    assert settling.due(106.9) == []
    assert [each.path for each in settling.due(107)] == ["a"]


def test_a_file_that_changes_while_it_is_read_is_not_accepted(tmp_path):
    path = tmp_path / "a.jpg"
    path.write_bytes(b"1" * 10)
    chunks = read_chunks(str(path), stat_of(str(path)))
    next(chunks)
    path.write_bytes(b"2" * 11)
    with pytest.raises(FileChangedError):
        list(chunks)


def test_a_scan_of_an_unchanged_tree_looks_at_no_file(tmp_path, monkeypatch):
    for number in range(20):
        (tmp_path / f"{number}.jpg").touch()
    tree, changes = watched(tmp_path)
    tree.scan()
    looked = []
    monkeypatch.setattr(tree_module, "stat_of", lambda path: looked.append(path) or stat_of(path))
    (tmp_path / "new.jpg").touch()
    for _ in range(3):
        tree.scan()
    assert looked == [str(tmp_path / "new.jpg")]
    assert len(changes) == 21


def test_links_are_followed_out_of_the_share_but_never_round_in_a_circle(tmp_path):
    share, outside, further = (tmp_path / name for name in ("share", "outside", "further"))
    for folder in (share / "real", outside, further):
        folder.mkdir(parents=True)
        (folder / "film.jpg").touch()
    (share / "alias").symlink_to(share / "real")
    (share / "out").symlink_to(outside)
    (outside / "on").symlink_to(further)
    (further / "back").symlink_to(outside)
    (share / "self").symlink_to(share / "self")
    tree, changes = watched(share)
    tree.scan()
    assert {name for name in changes if name.endswith(".jpg")} == {"real/film.jpg", "out/film.jpg", "out/on/film.jpg"}


def test_an_emptied_share_is_lost_unless_people_are_known_to_empty_it(tmp_path):
    (tmp_path / "a.jpg").touch()
    (strict, _), (lenient, _) = watched(tmp_path), watched(tmp_path, may_be_empty=True)
    strict.scan()
    lenient.scan()
    (tmp_path / "a.jpg").unlink()
    lenient.scan()
    with pytest.raises(ShareLostError, match="is empty"):
        strict.scan()


def test_the_newest_files_are_rechecked_at_once_however_far_the_slow_sweep_has_to_go(tmp_path, monkeypatch):
    monkeypatch.setattr(tree_module, "_SWEEP_SHARE_OF_A_CORE", 0)
    monkeypatch.setattr(tree_module, "_RECENT_FILES", 4)
    monkeypatch.setattr(tree_module, "_RECENT_IN_A_STEP", 2)
    for number in range(30):
        (tmp_path / f"{number}.jpg").touch()
        os.utime(tmp_path / f"{number}.jpg", (0, 2**32 + number))
    tree, changes = watched(tmp_path)
    tree.scan()
    changes.clear()
    for path in tmp_path.iterdir():
        path.write_bytes(b"another film")
    tree.sweep()
    tree.sweep()
    assert changes == ["29.jpg", "28.jpg", "27.jpg", "26.jpg"]


@pytest.mark.parametrize("name", ["share", "link"])
def test_events_tell_of_writes_under_the_watched_name(tmp_path, name):
    (tmp_path / "share").mkdir()
    (tmp_path / "link").symlink_to("share")
    events, written = Events(str(tmp_path / name)), set()
    events.listen()
    for number in range(1000):
        (tmp_path / "share" / f"{number}.jpg").write_bytes(b"1")
        threading.Event().wait(0.02)
        if written := events.take_written():
            break
    events.stop()
    assert {Path(path).parent for path in written} == {tmp_path / name}


@pytest.mark.parametrize("name", ["IM000001", "1.2.840.1234"])
def test_a_diconde_file_with_no_suffix_is_a_film(tmp_path, name):
    for whole_or_still_zeros in (bytes(128) + b"DICM", bytes(5000)):
        (tmp_path / name).write_bytes(whole_or_still_zeros)
        assert reason_to_ignore(tmp_path / name, FILM_SUFFIXES) is None
    (tmp_path / name).write_bytes(b"some notes")
    assert reason_to_ignore(tmp_path / name, FILM_SUFFIXES).text == "not an image file"


@pytest.mark.parametrize(
    ("watch", "message"),
    [
        ([], "nothing to watch"),
        (["a", "a/b"], "Watch only one"),
        (["."], "never written to"),
        (["data/archive/films"], "writes"),
    ],
)
def test_folders_that_cannot_be_watched_are_refused(tmp_path, watch, message):
    with pytest.raises(SettingsError, match=message):
        check_shares(load_settings(data=tmp_path / "data", watch=[tmp_path / each for each in watch]))


@pytest.mark.parametrize("in_a_folder", [5000, 10])
def test_new_films_are_told_from_a_bulk_copy_during_it_and_after_it(in_a_folder):
    second = 10**9
    copied = {f"/old/{n // in_a_folder}/{n}.jpg": n * second // 10 for n in range(5000)}
    new = {"/today/during.jpg": 250 * second, "/old/0/at its heels.jpg": 500 * second}
    new |= {f"/old/0/batch {n}.jpg": 510 * second + n for n in range(30)}
    flood = flood_among(copied | new)
    assert not flood & new.keys()
    assert len(copied.keys() - flood) <= 12


@pytest.mark.parametrize(
    ("name", "shuffled"),
    [("IMG_0412.JPG", True), ("J-5001.jpg", True), ("J-77_R1.jpg", True), ("J-4999.jpg", False), ("J-1.jpg", False)],
)
def test_a_film_that_lands_in_a_floods_own_folder_is_told_from_it(name, shuffled):
    names = [f"J-{n}.jpg" for n in range(2, 5000, 2)]
    if shuffled:
        random.Random(0).shuffle(names)
    names.insert(1200, name)
    flood = flood_among({f"/share/{each}": n * 10**7 for n, each in enumerate(names)})
    assert f"/share/{name}" not in flood
    assert len(names) - len(flood) <= 10
