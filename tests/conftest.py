import os
from pathlib import Path

import pytest
from hypothesis import settings

import polytrait

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_face_weights(tmp_path_factory):
    """So that no test downloads any, or depends on what its user has."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLYTRAIT_MODELS", str(tmp_path_factory.mktemp("no-models")))
        yield


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """The manifest of six synthetic people, of whom the fifth is a stranger. Not to be changed."""
    return polytrait.synthesise(tmp_path_factory.mktemp("cohort"), people=6, enrolled=3, attempts=1)


@pytest.fixture(scope="session")
def gallery(cohort):
    path = cohort.with_name("gallery")
    polytrait.train(cohort, path)
    return path


@pytest.fixture(scope="session")
def paper_gallery(cohort):
    path = cohort.with_name("paper-gallery")
    polytrait.train(cohort, path, recipe="paper")
    return path


@pytest.fixture(scope="session", params=["gallery", "paper_gallery"])
def either_gallery(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def attempt(cohort):
    """The folder of a new attempt by synthetic-001."""
    return cohort.parent / "attempts" / "synthetic-001-1"


@pytest.fixture(scope="session")
def people():
    """Makes `{person: {trait: [arrays]}}`."""

    def make(names, traits=("vein",), takes=range(3)):
        return {
            name: {trait: [polytrait.draw(trait, n, take) for take in takes] for trait in traits}
            for n, name in enumerate(names)
        }

    return make


@pytest.fixture(scope="session")
def real_data():
    if "POLYTRAIT_DATA" not in os.environ:
        pytest.skip("POLYTRAIT_DATA is not set")
    return Path(os.environ["POLYTRAIT_DATA"])
