import pytest

import glvpinn


@pytest.fixture(scope="session")
def small():
    """Four taxa in four subjects, with a pulse and little noise."""
    return glvpinn.simulate("glv", species=4, replicates=4, test_starts=0, seed=0)


@pytest.fixture(scope="session")
def small_fit(small):
    return glvpinn.fit(small.study)
