"""Find abbreviations and the long forms that a text gives for them.

The places to look follow Schwartz and Hearst, "A simple algorithm for identifying abbreviation definitions
in biomedical text" (2003). Their greedy letter match is replaced by a cheapest alignment.
"""

from tweetlab.text.abbreviations.definition import Definition
from tweetlab.text.abbreviations.miner import abbreviation_table, definitions, find_abbreviations

__all__ = ["Definition", "abbreviation_table", "definitions", "find_abbreviations"]
