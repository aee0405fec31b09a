"""The ways in which files arrive, against one daemon that gets no file events, as on a network share."""

import hashlib
import mmap
import os
import shutil
import time

import pytest

from support.film_files import grainy, pdf, png
from support.lab import Lab, new_film
from support.scripted_daemon import CRACK
from weldwatch.archive.films import Archive


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("arrivals"), damaged_wait_seconds=1, busy_wait_seconds=0.7) as lab:
        lab.switch("no-events")
        lab.switch("hurry")
        lab.put("first.jpg")
        lab.start()
        lab.film("first.jpg")
        yield lab


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_the_scan_finds_a_film_and_keeps_a_copy_under_its_hash(lab):
    content = new_film()
    path = lab.put("line 4/deep/a.jpg", content)
    before = path.stat()
    film = lab.film("line 4/deep/a.jpg")
    assert (film.sha256, film.status, film.backlog) == (sha256(content), "clear", False)
    assert Archive(lab.settings.archive_folder).original(film.sha256).read_bytes() == content
    assert (path.stat().st_ctime_ns, os.listdir(path.parent)) == (before.st_ctime_ns, ["a.jpg"])  # noqa: PTH208
    assert lab.film("first.jpg").backlog


def test_a_film_first_seen_half_written_is_inspected_when_it_completes(lab):
    content = new_film()
    path = lab.put("half.jpg", content[: len(content) // 2])
    lab.until(lambda: lab.films("half.jpg") and lab.films("half.jpg")[0].reason)
    path.write_bytes(content)
    film = lab.film("half.jpg")
    assert film.sha256 == sha256(content)
    fragment = Archive(lab.settings.archive_folder).original(sha256(content[: len(content) // 2]))
    assert fragment.exists() == (len(lab.results(film)) > 1), "a first part is kept only if a result names it"


def test_a_film_that_stays_damaged_fails_and_is_reopened_if_it_ever_completes(lab):
    content = new_film()
    path = lab.put("cut.jpg", content[:-3000])
    failed = lab.film("cut.jpg", "failed")
    assert failed.status == "not_evaluable"
    assert failed.reason == lab.results(failed)[0].reason
    assert failed.reason in [failure.reason for failure in lab.health().recent_failures]
    path.write_bytes(content)
    assert [result.status for result in lab.results(lab.film("cut.jpg"))] == ["not_evaluable", "clear"]


def test_zeros_that_fill_without_moving_the_files_times_are_never_clear_until_filled(lab):
    content = new_film()
    path = lab.put("zeros.jpg", bytes(len(content)))
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        # Only the first write to each mapped page moves the times.
        mapped[:] = content[:2000].ljust(len(content), b"\0")
        lab.until(lambda: lab.films("zeros.jpg") and lab.films("zeros.jpg")[0].reason)
        assert lab.films("zeros.jpg")[0].status != "clear"
        mapped[:] = content
        assert lab.film("zeros.jpg").sha256 == sha256(content)


def test_two_files_of_zeros_are_not_duplicates(lab):
    contents = {name: new_film().ljust(40_000, b"\0") for name in ("z1.jpg", "z2.jpg")}
    for name in contents:
        lab.put(name, bytes(40_000))
    lab.until(lambda: all(lab.films(name) and lab.films(name)[0].reason for name in contents))
    for name, content in contents.items():
        lab.put(name, content)
    assert [lab.film(name).sha256 for name in contents] == [sha256(each) for each in contents.values()]


def test_an_empty_file_waits_and_fails_only_if_it_stays_empty(lab):
    with lab.fault("patient"):
        lab.put("empty.jpg", b"")
        assert lab.film("empty.jpg", "waiting").reason == "the file is empty"
    assert lab.film("empty.jpg", "failed").status == "not_evaluable"
    lab.put("empty.jpg")
    assert lab.film("empty.jpg").status == "clear"


def test_a_busy_file_is_retried_even_after_it_has_failed(lab):
    with lab.fault("locked"):
        with lab.fault("patient"):
            lab.put("busy.jpg")
            assert "busy" in lab.film("busy.jpg", "waiting").reason
        lab.film("busy.jpg", "failed")
    assert lab.film("busy.jpg").status == "clear"


def test_an_unexpected_error_on_one_file_holds_up_no_other(lab):
    with lab.fault("locked"):
        lab.put("cursed.jpg")
        lab.pass_a_film()
        assert "ValueError" in lab.until(lambda: lab.films("cursed.jpg"))[0].reason
    lab.film("cursed.jpg")


def test_a_file_that_keeps_growing_is_listed_but_not_copied(lab):
    content = png(grainy(600, 600))
    with (lab.share / "slow.png").open("wb", buffering=0) as file:
        rest = iter(range(0, len(content), 100))
        lab.until(lambda: file.write(content[(at := next(rest)) : at + 100]) and lab.films("slow.png"))
        file.write(content[file.tell() :])
    assert lab.film("slow.png").sha256 == sha256(content)


@pytest.mark.parametrize("temporary", ["up1.jpg.part", ".up2.jpg.Xy12", "tmp3.jpg"])
def test_a_temporary_name_gives_one_inspection_under_the_final_name(lab, temporary):
    content = new_film()
    path = lab.put(temporary, content)
    lab.film(temporary, "inspected" if temporary.endswith(".jpg") else "ignored")
    final = f"final-{len(temporary)}.jpg"
    path.rename(lab.share / final)
    lab.film(final)
    assert [film.relative_path for film in lab.films() if film.sha256 == sha256(content)] == [final]
    assert len(lab.calls(sha256(content))) == 1


def test_a_half_written_file_that_completes_under_another_name_leaves_no_failure(lab):
    content = new_film()
    path = lab.put("upload.jpg", content[:-2000])
    early = lab.until(lambda: [film for film in lab.films("upload.jpg") if film.reason])[0]
    path.rename(lab.share / "J-7.jpg").write_bytes(content)
    assert lab.film("J-7.jpg").id == early.id


def test_a_reused_name_is_a_new_record_and_the_old_one_stays(lab):
    first, second = new_film(), new_film()
    lab.put("IMG_0001.JPG", first)
    lab.film("IMG_0001.JPG")
    lab.put("IMG_0001.JPG", second)
    versions = lab.versions("IMG_0001.JPG", "inspected", "inspected")
    assert [film.sha256 for film in versions] == [sha256(first), sha256(second)]


def test_another_film_does_not_erase_a_failure_under_the_same_name(lab):
    lab.put("IMG_0002.JPG", new_film()[:-3000])
    lab.until(lambda: lab.films("IMG_0002.JPG"))
    lab.put("IMG_0002.JPG")
    lab.versions("IMG_0002.JPG", "failed", "inspected")


def test_touching_or_recopying_a_film_changes_nothing(lab):
    content = new_film()
    path = lab.put("same.jpg", content)
    film = lab.film("same.jpg")
    path.write_bytes(content)
    lab.until(lambda: lab.films("same.jpg")[0].signature != film.signature)
    assert lab.film("same.jpg").changed_at == film.changed_at
    assert len(lab.calls(film.sha256)) == 1


def test_the_same_bytes_under_another_name_are_a_duplicate(lab):
    with lab.fault("hold"):
        path = lab.put("J-1.jpg")
        # A scan that meets it half written would let the copy settle first.
        lab.until(lambda: lab.calls(sha256(path.read_bytes())))
        shutil.copy2(path, lab.share / "J-2.jpg")
        lab.until(lambda: lab.films("J-2.jpg"))
    original, copy = lab.film("J-1.jpg"), lab.film("J-2.jpg", "duplicate")
    assert copy.duplicate_of == original.id
    assert len(lab.calls(original.sha256)) == 1


def test_clutter_is_accounted_for_but_not_inspected(lab):
    clutter = ["._name.jpg", "Thumbs.db", ".DS_Store", "notes.txt", "@eaDir/x.jpg", "#recycle/y.jpg", "raw.CR2"]
    for name in ["raw.JPG", *clutter]:
        lab.put(f"nas/{name}", b"BM notes" if name.endswith(".txt") else None)
    os.mkfifo(lab.share / "nas/pipe.jpg")
    for name in [*clutter, "pipe.jpg"]:
        assert lab.film(f"nas/{name.split('/')[0]}", "ignored").reason
    lab.film("nas/raw.JPG")
    assert len([film for film in lab.films() if film.relative_path.startswith("nas/")]) == len(clutter) + 2


def test_a_film_in_a_form_that_cannot_be_read_fails_rather_than_being_ignored(lab):
    lab.put("J-20", b"RIFF\0\1\0\0WEBP" + bytes(range(256)))
    assert lab.film("J-20", "failed").status == "not_evaluable"


def test_a_film_is_known_by_its_content_whatever_its_name(lab):
    films = {"J-21": new_film(CRACK), "J-22_12.7mm": new_film(CRACK), "scan.pdf": pdf(grainy(120, CRACK))}
    for name, content in (films | {"procedure.pdf": pdf(None)}).items():
        lab.put(name, content)
    assert [lab.film(name).status for name in films] == ["suspect"] * 3
    assert "no scanned page" in lab.film("procedure.pdf", "ignored").reason


def test_odd_names_are_inspected_and_link_loops_skipped(lab):
    names = {"Naht Ü (2) [a].JPEG": None, "a\nb%_.Jpg": None, os.fsdecode(b"caf\xe9.jpg"): r"caf\xe9.jpg"}
    for name in names:
        lab.put(f"odd/{name}")
    (lab.share / "odd/loop").symlink_to(lab.share)
    (lab.share / "odd/up").symlink_to(lab.folder)
    for name, recorded in names.items():
        lab.film(f"odd/{recorded or name}")
    lab.film("odd/loop", "ignored")
    lab.film("odd/up", "ignored")


@pytest.mark.parametrize("hours", [-7, 7])
def test_the_shares_clock_does_not_matter_and_no_film_is_dated_in_the_future(lab, hours):
    moment = time.time() + hours * 3600
    path = lab.put(f".clock{hours}")
    os.utime(path, (moment, moment))
    path.rename(lab.share / f"clock{hours}.jpg")
    film = lab.film(f"clock{hours}.jpg")
    assert film.digitized_at.timestamp() == pytest.approx(min(moment, film.first_seen_at.timestamp()), abs=0.01)


def test_a_subfolder_that_cannot_be_listed_raises_an_alarm(lab):
    with lab.fault("locked"):
        lab.put("private/p.jpg")
        assert "private cannot be read" in lab.until(lambda: lab.open_incidents("share_lost"))[0].message
    lab.film("private/p.jpg")
    lab.until(lambda: not lab.open_incidents("share_lost"))


def test_a_copy_lost_from_the_archive_is_fetched_again(lab):
    with lab.fault("hold"):
        content = new_film()
        lab.put("lost.jpg", content)
        lab.until(lambda: lab.calls(sha256(content)))
        Archive(lab.settings.archive_folder).original(sha256(content)).unlink()
    assert lab.film("lost.jpg").status == "clear"
