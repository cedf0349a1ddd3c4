"""A glossary in words."""

from typing import TYPE_CHECKING

from tweetlab.abbreviations.hoards.hoard import for_reading
from tweetlab.base.markdown import Markdown, counted, fill, listing, table
from tweetlab.plots.bars import meaning_keys, plot_glossary, plot_meanings, with_several_meanings

if TYPE_CHECKING:
    import pandas as pd

LONGEST_GLOSSARY = 500  # rows in a report


def about_glossary(glossary: "pd.DataFrame") -> Markdown:
    if glossary.empty:
        return Markdown("These posts define no abbreviations.")
    top = glossary.iloc[0]
    return fill(
        "These posts define {}, with {}. None is defined more often than **{}** ({}), in {}.",
        counted(meaning_keys(glossary).nunique(), "abbreviation"),
        counted(len(glossary), "meaning"),
        top["short"],
        top["long"],
        counted(top["documents"], "post"),
    )


def is_notable(glossary: "pd.DataFrame") -> bool:
    """One post's joke is not a finding."""
    return bool((glossary["documents"] > 1).any())


def sections(glossary: "pd.DataFrame", n: int | None) -> list[object]:
    """The plots and tables that a glossary of posts has the material for."""
    if glossary.empty:
        return []
    shown: list[object] = [plot_glossary(glossary, n, "posts")]
    if not (ambiguous := with_several_meanings(glossary)).empty:
        names = ambiguous["short"][~meaning_keys(ambiguous).duplicated()][:5]
        shown.append(fill("## Several meanings\n\nRead {} with care.", listing(names)))
        shown.append(plot_meanings(glossary, n, "posts"))
    listed = for_reading(glossary[:LONGEST_GLOSSARY]).rename(columns={"Documents": "Posts"})
    shown.append(fill("## Glossary\n\n{}", table(listed, LONGEST_GLOSSARY)))
    if len(listed) < len(glossary):
        shown.append(fill("*The commonest {} of {} meanings.*", len(listed), len(glossary)))
    return shown
