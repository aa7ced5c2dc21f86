import pytest
import tiny


@pytest.fixture(scope="session")
def tiny_pair(tmp_path_factory):
    """The folders of a target and of a drafter that is right about half the time."""
    folder = tmp_path_factory.mktemp("pair")
    return tiny.save(folder / "target"), tiny.save(folder / "drafter", noise=0.02)
