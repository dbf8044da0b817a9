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
