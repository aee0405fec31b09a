import cv2
import numpy as np
import pytest

from weldwatch.domain import Box
from weldwatch.inspection.pictures import crop_box


@pytest.mark.parametrize("flaw", [-12, 12])
@pytest.mark.parametrize("speck", [None, 0, 255])
def test_a_faint_flaw_stands_out_in_its_crop_beside_a_speck_of_dust(flaw, speck):
    pixels = np.random.default_rng(0).integers(118, 123, (200, 300), dtype=np.uint8)
    cv2.circle(pixels, (150, 100), 6, 120 + flaw, -1)
    if speck is not None:
        cv2.circle(pixels, (185, 85), 3, speck, -1)
    crop = cv2.imdecode(np.frombuffer(crop_box(pixels, Box(143, 93, 15, 15), 0.1), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (crop[95:105, 155:165].mean() - np.median(crop)) * np.sign(flaw) > 100
