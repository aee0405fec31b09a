import pytest

from weldwatch.imaging.decode import read_pages


@pytest.fixture
def decode(tmp_path):
    """Decodes bytes from a file with no suffix, as the archive keeps them."""

    def pages(data, **options):
        (tmp_path / "film").write_bytes(data)
        return list(read_pages(tmp_path / "film", **options))

    return pages
