import numpy as np
import pytest
from pydicom import uid
from pydicom.dataset import Dataset

from support.film_files import deep, diconde, grainy, jpeg
from weldwatch.domain import FilmTags
from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.decode import read_tags

FILM = deep(grainy(48, 64), 12)
TAGS = {
    "SpecificCharacterSet": "ISO_IR 100",
    "PatientName": "Süd^L-12",
    "PatientID": "J-034",
    "ComponentWelderIDs": ["W-07", "W-11"],
    "MaterialThickness": ["12.7", "9.5"],
    "RepairID": "R1",
}
EXPECTED = FilmTags(component="Süd L-12", component_id="J-034", welders=("W-07", "W-11"), thickness_mm=9.5, repair="R1")


@pytest.mark.parametrize("marker", [True, False])
def test_tags_are_read_with_the_pixels_and_without(decode, tmp_path, marker):
    data = diconde(FILM, marker=marker, syntax=uid.ImplicitVRLittleEndian, **TAGS)
    assert decode(data)[0].tags == EXPECTED
    (tmp_path / "header").write_bytes(data[: -FILM.nbytes])
    assert read_tags(tmp_path / "header") == EXPECTED


def test_other_files_have_no_tags(tmp_path):
    (tmp_path / "photo").write_bytes(jpeg(grainy()))
    (tmp_path / "torn").write_bytes(diconde(FILM, **TAGS)[:150])
    assert {read_tags(tmp_path / name) for name in ("photo", "torn", "gone")} == {FilmTags()}


@pytest.mark.parametrize(("written", "thickness"), [(b"12,5", 12.5), (b"n/a ", None), (b"0.00", None)])
def test_an_odd_thickness_does_not_cost_the_film(decode, written, thickness):
    [page] = decode(diconde(FILM, MaterialThickness="77.7").replace(b"77.7", written))
    assert page.tags.thickness_mm == thickness


def _shared_spacing(spacing):
    measures, group = Dataset(), Dataset()
    measures.PixelSpacing, group.PixelMeasuresSequence = spacing, [measures]
    return {"SharedFunctionalGroupsSequence": [group]}


DETECTOR = {"ImagerPixelSpacing": [0.1, 0.1]}
TWICE = {"EstimatedRadiographicMagnificationFactor": 2}


@pytest.mark.parametrize(
    ("tags", "scale"),
    [
        ({"PixelSpacing": [0.05, 0.05]}, 0.05),
        ({"NominalScannedPixelSpacing": [0.04, 0.04]}, 0.04),
        (_shared_spacing([0.07, 0.07]), 0.07),
        (DETECTOR, None),
        (DETECTOR | TWICE, 0.05),
        (DETECTOR | {"DistanceSourceToDetector": 1000, "DistanceSourceToPatient": 800}, 0.08),
        (DETECTOR | TWICE | {"PixelSpacing": [0.1, 0.1]}, 0.05),
        (DETECTOR | TWICE | {"PixelSpacing": [0.048, 0.048]}, 0.048),
        ({"PixelSpacing": [0.05, 0.1]}, None),
        ({"PixelSpacing": [1, 1]}, None),
        ({"PixelSpacing": [0, 0]}, None),
    ],
)
def test_the_scale_is_that_at_the_weld(decode, tags, scale):
    assert decode(diconde(FILM, **tags))[0].mm_per_px == pytest.approx(scale)


@pytest.mark.parametrize("shape", [{}, {"PresentationLUTShape": "INVERSE"}])
def test_monochrome1_is_inverted_once(decode, shape):
    [page] = decode(diconde(FILM, bits=12, PhotometricInterpretation="MONOCHROME1", **shape))
    assert np.array_equal(page.pixels, 4095 - FILM)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLosslessSV1, uid.JPEG2000Lossless])
def test_signed_samples_keep_their_order(decode, syntax):
    [page] = decode(diconde(FILM.astype(np.int16) - 2000, syntax=syntax))
    assert np.array_equal(page.pixels, FILM - FILM.min())


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless, uid.JPEGLSLossless])
def test_each_frame_is_a_page(decode, syntax):
    frames = [FILM, FILM[::-1].copy(), FILM // 2]
    assert np.array_equal([page.pixels for page in decode(diconde(*frames, syntax=syntax))], frames)
    with pytest.raises(UnreadableFilmError, match="frames"):
        decode(diconde(*frames, syntax=syntax, NumberOfFrames=2))
