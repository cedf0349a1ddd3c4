"""The transformations of counts."""

from typing import TYPE_CHECKING

import numpy as np

from tweetlab.errors import check_choice

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OF_EACH_COUNT = {"sqrt": np.sqrt, "log": np.log1p, "binary": np.sign}
TRANSFORMATIONS = ("none", *_OF_EACH_COUNT, "tfidf")


def transformation_name(given: str | None) -> str:
    name = str(given).lower().replace("-", "").replace("_", "")
    check_choice("transformation", name if name in TRANSFORMATIONS else given, TRANSFORMATIONS)
    return name


def inverse_frequencies(documents: np.ndarray, posts: int) -> np.ndarray:
    """ln(posts / the posts that hold the term), and 0 for a term that none holds."""
    return np.log(posts / np.where(documents > 0, documents, posts))


def weigh(counts: "csr_array", transformation: str, idf: np.ndarray | None) -> "csr_array":
    """The transformed matrix, in float32; or the counts themselves, for "none"."""
    if transformation == "none":
        return counts
    weights = counts.astype(np.float32)
    if idf is None:
        weights.data = _OF_EACH_COUNT[transformation](weights.data)
    else:
        weights.data[:] = counts.data * idf[counts.indices]
        weights.eliminate_zeros()
    return weights
