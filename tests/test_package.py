import gzip
import subprocess
import sys
from pathlib import Path

import pytest

import tweetlab as tl
from samples.make_tweets import write_sample

COMMANDS = ["report", "notebooks", "export", "collect", "purge", "dashboard", "hoard", "cache"]
HEAVY = {"numpy", "pandas", "polars", "pyarrow", "matplotlib", "nltk", "scipy", "duckdb", "boto3", "IPython"}


@pytest.mark.parametrize("command", ["", *COMMANDS, "hoard update"])
def test_help_loads_no_heavy_library(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "tweetlab", *command.split(), "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Usage: tweetlab" in result.stdout
    assert HEAVY.isdisjoint(line.split("|")[-1].strip() for line in result.stderr.splitlines())


@pytest.mark.parametrize(
    "name", [name for name in tl.__all__ if name not in ("SAMPLE", "JOURNALS", "__version__")]
)
def test_public_names_have_an_example(name):
    thing = getattr(tl, name)
    is_error = isinstance(thing, type) and issubclass(thing, Exception)
    assert thing.__doc__ and (is_error or ">>>" in thing.__doc__)


def test_the_sample_is_what_its_script_makes(tmp_path):
    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    write_sample(tmp_path)
    stored = {path.name: content(path) for path in Path(tl.SAMPLE).glob("synthetic*")}
    assert stored == {path.name: content(path) for path in tmp_path.iterdir()}
