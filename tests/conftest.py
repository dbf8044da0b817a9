import os

import pytest
from hypothesis import settings

# NumPy's threads spin as they start, which adds up over the tests' many processes.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.browsers", "tests.helpers")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def window(request):
    from tests.browsers import browser

    with browser(request.param) as window:
        yield window


@pytest.fixture
def page(window):
    """A script's error or a breach of the content policy fails the test."""
    from tests.browsers import DESKTOP

    window.errors.clear()
    window.resize(*DESKTOP)
    yield window
    window.open("about:blank")
    assert window.errors == []
