import unicodedata

import pytest

from support.workbooks import saved, saved_as_xls, workbook
from weldwatch.domain import Box, Kind
from weldwatch.errors import InputError
from weldwatch.evaluation.film_labels import LabelledFlaw, read_labels

PLAIN = "file,kind,x,y,width,height\na.jpg,lack_of_fusion,2710,3342,1480,96\nRöhre.jpg\n"
ROWS = [["Labels"], PLAIN.split()[0].split(","), ["a.jpg", "Lack of fusion", 2710, 3342, 1480, 96], ["Röhre.jpg"]]
SOUND = unicodedata.normalize("NFD", "Röhre.jpg")
SPELLINGS = {
    "plain": PLAIN,
    "decimals": PLAIN.replace("2710", "2710.0").replace("3342", '"3,342"'),
    "title": f"sep=;\nFilms of March\n\n{PLAIN.replace(',', ';').replace('2710', '2710,0')}",
    "unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "typed": PLAIN.replace("width", "Width (px)").replace("_", "-").replace("e.jpg", "e.jpg,-,n/a"),
    "xlsx": saved(workbook(Notes=[["File", "by the lab"]], Labels=ROWS)),
    "xls": saved_as_xls(workbook(Labels=ROWS)),
}


@pytest.fixture
def read(tmp_path):
    for name in ("a.jpg", SOUND):
        (tmp_path / name).touch()

    def labels(content):
        (tmp_path / "labels").write_bytes(content if isinstance(content, bytes) else content.encode())
        return {path.name: flaws for path, flaws in read_labels(tmp_path / "labels").items()}

    return labels


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_label_table_reads_the_same_however_it_was_saved(read, spelling):
    flaw = LabelledFlaw(Kind.LACK_OF_FUSION, Box(2710, 3342, 1480, 96))
    assert read(SPELLINGS[spelling]) == {"a.jpg": [flaw], SOUND: []}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("a.jpg", "gone.jpg"), "row 2: there is no file 'gone.jpg'"),
        (PLAIN.replace("lack_of_fusion", "dent"), "row 2: 'dent' is not a kind"),
        (PLAIN.replace(",1480,96", ""), "row 2: .* whole pixels"),
        (PLAIN.replace("96", "0"), "row 2: .* above 0"),
        ("Title\n" + PLAIN.replace("2710", "0.5"), "row 3: .* whole pixels"),
        (PLAIN.replace("2710", "2.710"), "row 2: .* decimal or thousands"),
        (PLAIN.replace("height", "h"), "row 1 has no column 'height'"),
        (PLAIN.replace("height", "height,x"), "row 1 has more than one column 'x'"),
        ("name\na.jpg", "lists no films under the headings file, kind"),
        (saved(workbook(A=[ROWS[1], ["a.jpg", '="crack"']])), "row 2 of 'A': it is a formula with no saved result"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "xlsx",
)
def test_a_bad_label_table_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
