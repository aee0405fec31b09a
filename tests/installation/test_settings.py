from pathlib import Path

import pytest

from weldwatch.config import load_settings
from weldwatch.errors import SettingsError


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "etc" / "lab.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


def refusal(*arguments, **options):
    with pytest.raises(SettingsError) as raised:
        load_settings(*arguments, **options)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_an_option_wins_over_a_variable_and_that_over_the_file(config, monkeypatch):
    file = config("web_port = 1\nfilm_tries = 1\nscan_seconds = 1\nsite_name = 'Lab'")
    for name, value in {"WEB_PORT": "2", "FILM_TRIES": "2", "SITE_NAME": ""}.items():
        monkeypatch.setenv(f"WELDWATCH_{name}", value)
    settings = load_settings(file, web_port=3, film_tries=None)
    assert (settings.web_port, settings.film_tries, settings.scan_seconds) == (3, 2, 1)
    assert settings.site_name == "Lab"


def test_paths_start_at_the_file_and_so_does_the_default_data_folder(config):
    file = config("watch = 'in'\narchive = '~/films'\nreport_templates = '.'\n[[shares]]\npath = '../scans'")
    settings = load_settings(file, model="mine")
    assert settings.data == file.parent / "weldwatch-data"
    assert settings.report_templates == file.parent
    assert [share.source for share in settings.watched] == [f"{file.parent}/in", f"{file.parents[1]}/scans"]
    assert (settings.archive, settings.model) == (Path.home() / "films", Path("mine"))


@pytest.mark.parametrize("text", ["/a, /b c", '["/a", "/b c"]'])
def test_a_list_in_a_variable(monkeypatch, text):
    monkeypatch.setenv("WELDWATCH_WATCH", text)
    assert load_settings().watch == (Path("/a"), Path("/b c"))


def test_tables_in_variables_replace_the_files_and_keep_their_capitals(config, monkeypatch):
    monkeypatch.setenv("WELDWATCH_WELD_LOG_COLUMNS", '{"Naht": "joint"}')
    monkeypatch.setenv("WELDWATCH_SHARES", '[{"path": "/A", "mm_per_px": 0.05}]')
    monkeypatch.setenv("WELDWATCH_SMTP_PASSWORD", "[1, 2]")
    monkeypatch.setenv("WELDWATCH_NAME_PATTERNS", "{line}/{joint}; {joint}")
    monkeypatch.setenv("WELDWATCH_WEB_URL", "https://lab.example")
    settings = load_settings(config("weld_log_columns = { Rohr = 'line' }"))
    assert (settings.weld_log_columns, settings.shares[0].path) == ({"Naht": "joint"}, Path("/A"))
    assert (settings.smtp_password.get_secret_value(), settings.base_url) == ("[1, 2]", "https://lab.example")
    assert settings.name_patterns == ("{line}/{joint}", "{joint}")


def test_a_file_saved_by_notepad(config):
    text = '# Prüfung\r\nsite_name = "Süd"\r\n'
    assert load_settings(config(text, "utf-8-sig")).site_name == "Süd"
    for encoding in ("utf-16", "cp1252"):
        assert "is not UTF-8. Save it again" in refusal(config(text, encoding))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mm_per_pix = 0.05", ["mm_per_pix", "Did you mean mm_per_px"]),
        ("Time-Zone = 'UTC'", ["Did you mean time_zone"]),
        ("colour = 1", ["colour", "unknown", "weldwatch init -"]),
        ("[smtp]\nhost = 'mail'", ["remove the line [smtp]"]),
        ("[[share]]\npath = '/a'", ["Did you mean shares"]),
        ("[[shares]]\npath = '/a'\ntime_zone = 'UTC'", ["shares, entry 1, time_zone", "above the first"]),
        ("[[shares]]\npath = '/a'\n[[shares]]\nmm_per_px = 1", ["shares, entry 2, path", "missing"]),
        ("mm_per_px = 50", ["mm_per_px", "less than or equal to 2"]),
        ("mm_per_px = true", ["mm_per_px", "give a number"]),
        ("low_disk_gb = inf", ["low_disk_gb", "finite"]),
        ("mm_per_px = '0.05 mm'", ["mm_per_px", "no unit"]),
        ("mm_per_px = 0,05", ["line 1", "mm_per_px with a decimal point"]),
        ("polarity = 'dark'", ["polarity", "weld_dark"]),
        ("\nsite_name = Lab", ["line 2", "site_name", '"text"']),
        ("site_name = \u201cLab\u201d", ["straight quotes"]),
        ("web_port =\u00a080", ["no-break space"]),
        ("web_port = 1\nweb_port = 2\nweb = true", ["web_port", "only once"]),
        ("[smtp]\n[smtp]", ["line 2", "only once"]),
        ("watch = [\n", ["line 2"]),
        pytest.param("watch = " + "[" * 2000, ["no settings file"], id="deep"),
        ('data = "D:\\weldwatch"', ["single quotes"]),
        ('data = "D:\\films"', ["data", "Windows path", "Mount it"]),
        ("watch = ['\\\\nas\\films']", ["watch, entry 1", "Windows path"]),
        ("data = ''", ["data", "give a path"]),
        ("alert_mail_to = 'it@plant.example'", ["alert_mail_to", "as a list"]),
    ],
)
def test_a_wrong_file_gets_one_line_with_the_fix(config, text, words):
    message = refusal(config(text))
    assert [word for word in ["lab.toml", *words] if word not in message] == [], message


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("WELDWATCH_DATABASE_URI", "x", "Did you mean WELDWATCH_DATABASE_URL?"),
        ("WELDWATCH_WEB_PORT", "http", "whole number"),
        ("WELDWATCH_SHARES", "/mnt/a", "not valid JSON"),
    ],
)
def test_a_wrong_variable_is_named(monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    assert name in refusal()
    assert words in refusal()


def test_a_wrong_option_is_named():
    assert refusal(mm_per_px=0).startswith("setting mm_per_px (given as an option): it should be greater")


def test_a_file_that_is_not_there_or_is_no_file(tmp_path):
    assert "weldwatch init" in refusal(tmp_path / "gone.toml")
    assert "directory" in refusal(tmp_path)
    assert "no settings file" in refusal(Path("/dev/zero"))


@pytest.mark.parametrize(
    "text",
    [
        "smtp_password = hunter2",
        'smtp_password = "hunter2\\q"',
        "smtp_password = ['hunter2']",
        "smtp_pasword = 'hunter2'",
        "database_url = 'mysql://lab:hunter2@db/weldwatch'",
        "database_url = 'postgresql://lab:x@hunter2@db/weldwatch'",
        "database_url = 'postgresql://lab:hunter2/weldwatch'",
        "alert_urls = 'jsons://hunter2@hooks.example'",
    ],
)
def test_no_error_shows_a_secret(config, text):
    assert "hunter2" not in refusal(config(text))


def test_printed_settings_show_no_secret():
    url = "postgresql://lab:hunter2@db/weldwatch"
    settings = load_settings(database_url=url, smtp_password="hunter2", alert_urls=["json://hunter2"])
    assert "hunter2" not in repr(settings) + settings.model_dump_json()
