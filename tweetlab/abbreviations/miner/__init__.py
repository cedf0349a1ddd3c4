"""Find abbreviations and the long forms that a text gives for them.

The places to look follow Schwartz and Hearst, "A simple algorithm for identifying abbreviation definitions
in biomedical text" (2003). Their greedy letter match is replaced by a cheapest alignment.
"""
