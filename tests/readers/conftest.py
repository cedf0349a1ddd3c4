import itertools

import pytest

import tweetlab as tl


@pytest.fixture
def load(tmp_path):
    """Load a fresh folder of files, given as contents or by name."""
    numbers = itertools.count()

    def load(*contents, named=()):
        folder = tmp_path / str(next(numbers))
        for name, content in [*enumerate(contents), *dict(named).items()]:
            (folder / str(name)).parent.mkdir(parents=True, exist_ok=True)
            (folder / str(name)).write_bytes(content)
        return tl.load(folder, progress=False)

    return load
