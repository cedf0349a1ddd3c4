"""Progress bars that show in a terminal or a notebook, and never in a log file."""

import sys
from typing import Any


def is_watched() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def progress_bar(description: str, total: float | None, unit: str = "B", shown: bool = True) -> Any:
    """A tqdm bar that appears only once the work has lasted half a second."""
    from tqdm import tqdm

    hidden = not (shown and is_watched())
    return tqdm(
        desc=description, total=total, unit=unit, unit_scale=True, delay=0.5, miniters=0, disable=hidden
    )
