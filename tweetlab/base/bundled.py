"""The version, and where the shipped notebooks and the synthetic sample are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds them inside the package; a checkout, beside it.
_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent

NOTEBOOKS = _ROOT / "notebooks"
SAMPLE = str(_ROOT / "tweets")
JOURNALS = str(_ROOT / "journals")
__version__ = "0.2.0"
