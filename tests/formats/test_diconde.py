import io

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.dataset import Dataset

from support.film_files import deep, diconde, grainy
from weldwatch.domain import FilmTags
from weldwatch.errors import UnreadableFilmError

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
def test_tags_are_read(decode, marker):
    assert decode(diconde(FILM, marker=marker, syntax=uid.ImplicitVRLittleEndian, **TAGS))[0].tags == EXPECTED


@pytest.mark.parametrize(("coding", "name"), [("ISO_IR 192", "焊缝Ü"), ("ISO_IR 144", "Шов"), ("GB18030", "焊缝")])
def test_tags_are_read_in_their_character_set(decode, coding, name):
    [page] = decode(diconde(FILM, SpecificCharacterSet=coding, PatientName=name, ComponentWelderIDs=name))
    assert (page.tags.component, page.tags.welders) == (name, (name,))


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
        (DETECTOR | {"PixelSpacing": [0.1, 0.1]}, None),
        (DETECTOR | TWICE | {"PixelSpacing": [0.1, 0.1], "PixelSpacingCalibrationType": "FIDUCIAL"}, 0.1),
        (DETECTOR | {"EstimatedRadiographicMagnificationFactor": 0.5}, None),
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


def test_a_scan_by_another_method_is_refused(decode):
    for modality in "DX", "CR", "RG", "OT", "":
        assert np.array_equal(decode(diconde(FILM, Modality=modality))[0].pixels, FILM)
    with pytest.raises(UnreadableFilmError, match="holds an ultrasonic scan, not a radiograph"):
        decode(diconde(FILM, Modality="US"))


@pytest.mark.parametrize(
    ("tags", "shape", "scale"),
    [
        ({"PixelSpacing": [0.05, 0.1]}, (48, 128), 0.05),
        (TWICE | {"ImagerPixelSpacing": [0.2, 0.1]}, (96, 64), 0.05),
        ({"PixelAspectRatio": [3, 2]}, (72, 64), None),
    ],
)
def test_pixels_are_made_square_and_the_first_spacing_is_the_vertical_one(decode, tags, shape, scale):
    [page] = decode(diconde(FILM, **tags))
    assert (page.pixels.shape, page.mm_per_px) == (shape, scale)


def _table(entries):
    table = Dataset()
    table.LUTDescriptor = [len(entries), 0, 16]
    table.add_new("LUTData", "OW", np.array(entries, "<u2").tobytes())
    return [table]


@pytest.mark.parametrize(
    ("tags", "inverted"),
    [
        ({"RescaleSlope": 2, "RescaleIntercept": -100}, False),
        ({"RescaleSlope": -1, "RescaleIntercept": 4095}, True),
        ({"RescaleSlope": -1, "RescaleIntercept": 4095, "PhotometricInterpretation": "MONOCHROME1"}, False),
        ({"ModalityLUTSequence": _table(range(4096, 0, -1))}, True),
        ({"VOILUTSequence": _table(range(4096, 0, -1))}, True),
        ({"VOILUTSequence": _table(range(1, 4097))}, False),
    ],
)
def test_a_falling_rescale_or_table_inverts(decode, tags, inverted):
    assert np.array_equal(decode(diconde(FILM, bits=12, **tags))[0].pixels, 4095 - FILM if inverted else FILM)


OVERLAID = FILM | np.eye(*FILM.shape, dtype=np.uint16) << 15
SIGNED = FILM.astype(np.int16) - 2000


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless, uid.JPEG2000Lossless])
@pytest.mark.parametrize(
    ("stored", "tags", "expected"),
    [
        pytest.param(OVERLAID, {}, FILM, id="overlay in spare bits"),
        pytest.param(FILM << 4, {"HighBit": 15}, FILM << 4, id="bits at the top"),
        pytest.param(FILM * 3, {}, FILM * 3, id="understated depth"),
        pytest.param(FILM * 16, {}, FILM * 16, id="much understated depth"),
        pytest.param(SIGNED & 0xFFF, {}, FILM - FILM.min(), id="sign not extended"),
    ],
)
def test_the_stored_bits_are_found(decode, syntax, stored, tags, expected):
    [page] = decode(diconde(stored, syntax=syntax, **{"BitsStored": 12, "HighBit": 11} | tags))
    assert np.array_equal(page.pixels, expected)


def test_jpeg_2000_that_disagrees_with_the_header_on_the_sign(decode):
    for stored, expected in ((FILM * 16).view(np.int16), FILM * 16), (SIGNED, FILM - FILM.min()):
        [page] = decode(diconde(stored, syntax=uid.JPEG2000Lossless, PixelRepresentation=0))
        assert np.array_equal(page.pixels, expected)


@pytest.mark.parametrize(("name", "kind"), [("FloatPixelData", np.float32), ("DoubleFloatPixelData", np.float64)])
def test_floating_point_samples_are_read_and_can_be_inverted(decode, name, kind):
    data, file = pydicom.dcmread(io.BytesIO(diconde(FILM, PresentationLUTShape="INVERSE"))), io.BytesIO()
    del data.PixelData, data.BitsStored, data.HighBit, data.PixelRepresentation
    data.update({"BitsAllocated": 8 * kind().itemsize, name: (FILM / 4096).astype(kind).tobytes()})
    data.save_as(file)
    assert np.corrcoef(decode(file.getvalue())[0].pixels.ravel(), FILM.ravel())[0, 1] < -0.9999
