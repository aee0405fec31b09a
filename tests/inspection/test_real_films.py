"""Floors on real radiographs. None may be kept in the repository, so each test skips where its set is absent.

Each floor lies a little short of the measured figure, since processors round differently and some calls are close.
"""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydicom.data import get_testdata_file
from sklearn.datasets import load_sample_images

from support.boxes import at
from weldwatch.cli.results import result_record
from weldwatch.domain import Box, FilmHints, Kind, Polarity, Scale, ScaleSource, Status
from weldwatch.inspection.panels import locate_each_film

SHARED = Path(__file__).parents[3] / "shared"
BAM = Path(os.environ.get("GDXRAY_DIR", "absent"), "W0003")
needs_field = pytest.mark.skipif(not (SHARED / "field").is_dir(), reason="needs other labs' films in ../shared/field")
needs_bam = pytest.mark.skipif(not BAM.is_dir(), reason="needs GDXRAY_DIR")


def records(inspector, paths, mm_per_px=None):
    hints = FilmHints(scale=mm_per_px and Scale(mm_per_px=mm_per_px, source=ScaleSource.OPTION))
    return [json.loads(json.dumps(result_record(path, each))) for path, each, _ in inspector.inspect_each(paths, hints)]


@pytest.fixture
def score_field(scorer, inspector, tmp_path):
    """The counts of one part of the scorer, on every `step`th film."""

    def run(part, step=1):
        scoring = scorer("score_field").Scoring(SHARED / "field", tmp_path)
        every_label = scoring.labels
        scoring.labels, scoring.inspect = (
            lambda name: every_label(name)[::step],
            lambda paths: records(inspector, paths),
        )
        getattr(scoring, part)()
        return {name: count for name, (count, _) in scoring.figures.items()}

    return run


@needs_field
def test_pipeline_films_as_they_are(score_field):
    counts = score_field("flaws")
    assert counts["films_evaluated"] >= 19
    assert counts["films_with_the_whole_seam_inspected"] >= 20
    assert counts["films_with_a_false_crack"] <= 2
    assert counts["films_with_a_call_off_the_weld"] == 0
    assert counts["calls_on_nothing_labelled"] <= 16
    assert counts["undercut_and_concavity_found"] >= 8
    assert counts["undercut_and_concavity_named"] >= 6


@needs_field
def test_flaws_planted_in_five_pipeline_films(score_field):
    counts = score_field("planted", step=4)
    assert counts["films_called_clear"] == 0
    assert counts["gross_found"] >= 18
    assert counts["fine_found"] >= 18
    assert counts["cracks_named"] >= 9


@needs_field
def test_radioscopy_frames(score_field):
    counts = score_field("frames")
    assert counts["frames_called_clear"] <= 1
    assert counts["frames_evaluated"] >= 19
    assert counts["frames_with_a_boxed_flaw_found"] >= 17


@needs_field
@pytest.mark.parametrize(
    ("file", "box", "kinds", "count"),
    [
        ("tungsten.jpg", Box(150, 400, 550, 110), {Kind.LACK_OF_PENETRATION}, 1),
        ("tungsten.jpg", Box(1000, 400, 500, 110), {Kind.TUNGSTEN}, 2),
        (
            "lack-of-fusion.jpg",
            Box(1430, 280, 1400, 220),
            {Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION, Kind.SLAG},
            1,
        ),
        ("lack-of-fusion.jpg", Box(250, 400, 300, 100), {Kind.PORE}, 2),
        ("detector-open-groove.tiff", Box(900, 570, 250, 90), {Kind.UNDERFILL, Kind.ROOT_CONCAVITY, Kind.OTHER}, 1),
        ("detector-pores.tiff", Box(100, 480, 1000, 140), {Kind.PORE}, 4),
        ("detector-pores.tiff", Box(100, 480, 1000, 140), {Kind.PORE, Kind.SLAG, Kind.OTHER}, 5),
    ],
)
def test_each_named_case_gets_its_flaws(inspector, file, box, kinds, count):
    inspection, _ = inspector.inspect(SHARED / "field" / "cases" / file, FilmHints())
    assert (inspection.status, inspection.reason) == (Status.SUSPECT, None)
    assert sum(each.relevant and each.kind in kinds for each in at(inspection, box)) >= count


@needs_field
@pytest.mark.parametrize("turn", [np.s_[:], np.s_[::-1], np.s_[:, ::-1]])
def test_between_unequal_walls_soft_lettering_is_not_taken_for_the_bead(inspector, turn):
    pixels = cv2.imread(str(SHARED / "field" / "films" / "field-17.jpg"), cv2.IMREAD_GRAYSCALE)[turn].copy()
    [strip] = locate_each_film(pixels, inspector._networks, Polarity.AUTO)
    # With the row of letters it would be over 30 mm wide.
    assert 16 < strip.bead_width_px * 0.135 < 27


@needs_bam
def test_bams_dev_films(scorer, inspector):
    score_bam = scorer("score_bam")
    films, files = score_bam.SPLITS["dev"], score_bam.film_files(BAM)
    results = {Path(each["path"]).stem: each for each in records(inspector, [files[film] for film in films], 0.0403)}
    figures, _ = score_bam.score(BAM, results, films)
    for name in "films_evaluated", "cracked_films_suspect", "clean_films_clear":
        assert figures[name][0] == figures[name][1]
    assert figures["planar_found"][0] >= 26
    assert figures["cracks_named"][0] >= 13
    assert figures["pores_found"][0] >= 47
    assert figures["false_calls"][0] <= 11
    assert figures["false_planar_calls"][0] <= 10


@needs_bam
@pytest.mark.parametrize("turn", [np.s_[::3, ::3], np.s_[::3, ::-3], np.s_[::-3, ::-3], np.s_[::3, 900:-900:3]])
def test_in_a_tight_crop_the_metal_beside_the_weld_is_never_taken_for_a_dark_bead(inspect, turn):
    for film in "W0001/W0001_0007.png", "W0003/W0003_0008.png":
        inspection = inspect(cv2.imread(str(BAM.parent / film), cv2.IMREAD_GRAYSCALE)[turn], 0.12)
        is_cracked = any(each.kind is Kind.CRACK and each.length_mm > 30 for each in inspection.indications)
        # The first has a crack of 90 mm. The second has none, but its IQI wires look like some in the negative.
        assert is_cracked == ("0007" in film) or "no weld" in inspection.reason


@needs_bam
@pytest.mark.parametrize("number", [8, 40], ids=["a wide bead in a tight crop", "both sides of an ellipse"])
def test_one_film_with_an_unusual_bead_is_found_and_not_taken_for_two(inspector, number):
    inspection, _ = inspector.inspect(BAM / f"W0003_{number:04}.png", FilmHints())
    assert len(inspection.pages[0].strips) == 1
    assert "films_not_parted" not in {reason.code for reason in inspection.reasons}


@needs_bam
def test_a_crack_is_found_on_a_bead_that_fills_its_picture(inspector):
    inspection, _ = inspector.inspect(BAM.parent / "W0001" / "W0001_0007.png", FilmHints())
    assert inspection.indications[0].kind is Kind.CRACK


def test_ordinary_photographs_and_medical_scans_are_not_evaluable(inspector, tmp_path):
    scans = "JPEG-lossy.dcm", "JPEG2000.dcm", "examples_ybr_color.dcm"
    files = [Path(get_testdata_file(name, download=False)) for name in scans]
    for number, photograph in enumerate(load_sample_images().images):
        for zoom in 1, 4:
            files.append(tmp_path / f"{number}-{zoom}.jpg")
            cv2.imwrite(str(files[-1]), cv2.resize(photograph, None, fx=zoom, fy=zoom))
    assert {each["status"] for each in records(inspector, files)} == {"not_evaluable"}


@needs_bam
def test_on_bams_small_pipes_the_weld_is_inspected_and_not_the_walls(inspector):
    # An open ellipse, a square shot of a thin tube, and a pipe that fills the film; with the x of their beads.
    beads = {52: (2350, 2850), 55: (2690,), 61: (1600, 2150)}
    films = [BAM / f"W0003_00{number}.png" for number in beads]
    for columns, (_, inspection, _) in zip(beads.values(), inspector.inspect_each(films, FilmHints()), strict=True):
        x = [x for outline in inspection.pages[0].inspected for x, _ in outline]
        assert min(columns) - 400 < min(x) < min(columns) <= max(columns) < max(x) < max(columns) + 400
        assert "small pipe" in inspection.reason
