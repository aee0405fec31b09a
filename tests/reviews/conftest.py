import pytest

from support.review_lab import Lab


@pytest.fixture
def lab(settings, database):
    return Lab(settings, database)
