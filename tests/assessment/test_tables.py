import pytest

from weldwatch.assessment.codes import code_key, codes_by_key
from weldwatch.errors import SettingsError
from weldwatch.records.rules import SHIPPED_TABLES, load_codes

LEVEL_B = (SHIPPED_TABLES / "iso-5817-b.toml").read_text()
SHIPPED = codes_by_key(load_codes())


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("EN ISO 5817:2014, level B", "ISO 5817 B"),
        ("iso5817-c", "ISO 5817 C"),
        ("ISO_5817_D", "ISO 5817 D"),
        ("ISO 10675-1 Level 2", "ISO 5817 C"),
        ("ASME Section VIII Div. 1", "ASME VIII UW-51"),
        ("API Std 1104, 22nd ed.", "API 1104"),
        ("ISO 5817", None),
        ("ASME VIII Div 2", None),
        ("ISO 10675-1 ACCEPTANCE LEVEL 1", "ISO 5817 B"),
        ("acc. to DIN EN ISO 10675-1:2021 AL2", "ISO 5817 C"),
        ("ISO 10675-1, Level3", "ISO 5817 D"),
        ("ISO 10675-1", None),
        ("ISO 10675-2 acceptance level 1", None),
        ("ASME Sec. VIII, Division 1, Para. UW-51", "ASME VIII UW-51"),
        ("ASME VIII UW-52", None),
        ("as per API 1104 Section 9", "API 1104"),
        ("API 1104 Annex A", None),
        ("ANSI/ASME B31.3-2022", "ASME B31.3"),
        ("B31.3 Normal Fluid Service", "ASME B31.3"),
        ("ASME B31.3 Table 341.3.2", "ASME B31.3"),
        ("ASME B31.3 severe cyclic", None),
        ("ASME B31.1", None),
    ],
)
def test_codes_as_logs_name_them(typed, name):
    assert getattr(SHIPPED.get(code_key(typed)), "name", None) == name


def test_a_lab_replaces_and_adds_tables(tmp_path):
    edited = LEVEL_B.replace('signed_off_by = ""', 'signed_off_by = "level3"').replace("limit = 3", "limit = 2")
    (tmp_path / "ours.toml").write_text(edited, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "client.TOML").write_text(LEVEL_B.replace('name = "ISO 5817 B"', 'name = "Client spec"'))
    codes = codes_by_key(load_codes(tmp_path))
    ours, shipped = codes["iso5817b"], SHIPPED["iso5817b"]
    assert (ours.verified, ours.version) == (True, shipped.version)
    assert ours.edition != shipped.edition == codes["clientspec"].edition


def test_a_shipped_table_does_not_take_a_code_from_the_lab_s_own(tmp_path):
    ours = LEVEL_B.replace('name = "ISO 5817 B"', 'name = "Piping"').replace('"5817 B"', '"ASME B31.3"')
    (tmp_path / "ours.toml").write_text(ours)
    assert codes_by_key(load_codes(tmp_path))[code_key("ASME B31.3")].name == "Piping"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("limit_t = 0.2", "limit_tt = 0.2", "rule 3 limit_tt"),
        ("limit = 3", "limit = -3", "rule 3 limit"),
        ("limit = 3", 'limit = "3 mm"', "write a number"),
        ("window = 100", "", "needs a window"),
        ('"none_permitted"', '"length"', "rule 1: the measure length needs a limit"),
        ('["crack"]', '["cracks"]', "rule 1 flaws"),
        ("limit = 3", "limit = 3,5", "is not TOML"),
    ],
)
def test_a_slip_in_a_table_is_named(tmp_path, old, new, message):
    (tmp_path / "ours.toml").write_text(LEVEL_B.replace(old, new))
    with pytest.raises(SettingsError, match=rf"ours\.toml.*{message}"):
        load_codes(tmp_path)
