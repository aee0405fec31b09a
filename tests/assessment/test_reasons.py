import json
import pickle
from dataclasses import asdict, replace

import numpy as np

from weldwatch.reasons import Why, in_words, read_reasons


def test_reasons_survive_json_and_the_way_between_processes():
    reasons = (replace(Why.CLIPPED(share=np.float32(0.25)), page=2), replace(Why.NO_WELD(), page=2))
    stored = json.loads(json.dumps([asdict(each) for each in reasons]))
    assert (stored[0]["code"], stored[0]["values"]) == ("clipped", {"share": 0.25})
    assert read_reasons(stored) == pickle.loads(pickle.dumps(reasons)) == reasons
    assert in_words(reasons) == f"page 2: {reasons[0].text}; {reasons[1].text}"
    assert "25%" in reasons[0].text


def test_a_stored_code_is_worded_anew_and_what_has_no_known_code_keeps_its_words():
    stored = {"code": "no_scale", "values": {}, "text": "former words {x}", "page": None}
    assert in_words(read_reasons([stored])) == "no scale"
    assert in_words(read_reasons([stored | {"code": "gone"}])) == "former words {x}"
    assert in_words(read_reasons(None, "page 2: blank {x}")) == "page 2: blank {x}"
    assert in_words(read_reasons(None, None)) is None
