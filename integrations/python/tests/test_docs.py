"""The samples of the docs."""

import pytest
from samples import SAMPLES, run


@pytest.mark.parametrize("name", SAMPLES)
def test_the_sample_runs(name: str) -> None:
    run(name)
