"""The plots and sentences of the abbreviations notebook."""

from typing import TYPE_CHECKING

from tweetlab.corpus.arguments import as_count
from tweetlab.report.fonts import legible
from tweetlab.report.glossary import for_reading
from tweetlab.report.markdown import Markdown, counted, fill, listing, table
from tweetlab.report.plots import draw_bars
from tweetlab.report.style import Plot, plotting
from tweetlab.text.abbreviations.short_forms import letters_of

if TYPE_CHECKING:
    import pandas as pd

LONGEST_GLOSSARY = 500  # rows in a report
_LABEL_WIDTH = 64  # long forms often differ only near the end


def plot_glossary(glossary: "pd.DataFrame", n: int | None = 20, unit: str = "documents") -> Plot:
    """The meanings that most documents define.

    >>> import tweetlab as tl
    >>> tl.plot_glossary(tl.glossary(tl.SAMPLE)).title
    'The abbreviations defined most often'
    """
    return _bars("The abbreviations defined most often", glossary[: as_count(n)], unit)


def plot_meanings(glossary: "pd.DataFrame", n: int | None = 20, unit: str = "documents") -> Plot:
    """The commonest abbreviations that have several meanings, with each one's meanings together.

    >>> import tweetlab as tl
    >>> tl.plot_meanings(tl.glossary(tl.SAMPLE)).title
    'One abbreviation, several meanings'
    """
    return _bars("One abbreviation, several meanings", _ambiguous(glossary)[: as_count(n)], unit)


def about_glossary(glossary: "pd.DataFrame") -> Markdown:
    if glossary.empty:
        return Markdown("These posts define no abbreviations.")
    top = glossary.iloc[0]
    return fill(
        "These posts define {}, with {}. None is defined more often than **{}** ({}), in {}.",
        counted(_keys(glossary).nunique(), "abbreviation"),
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
    if not (ambiguous := _ambiguous(glossary)).empty:
        names = ambiguous["short"][~_keys(ambiguous).duplicated()][:5]
        shown.append(fill("## Several meanings\n\nRead {} with care.", listing(names)))
        shown.append(plot_meanings(glossary, n, "posts"))
    listed = for_reading(glossary[:LONGEST_GLOSSARY]).rename(columns={"Documents": "Posts"})
    shown.append(fill("## Glossary\n\n{}", table(listed, LONGEST_GLOSSARY)))
    if len(listed) < len(glossary):
        shown.append(fill("*The commonest {} of {} meanings.*", len(listed), len(glossary)))
    return shown


def _keys(glossary: "pd.DataFrame") -> "pd.Series":
    return glossary["short"].map(letters_of)


def _ambiguous(glossary: "pd.DataFrame") -> "pd.DataFrame":
    several = glossary[_keys(glossary).duplicated(keep=False)]
    return several.iloc[_keys(several).factorize()[0].argsort(kind="stable")]


def _bars(title: str, rows: "pd.DataFrame", unit: str) -> Plot:
    with plotting(title, rows[["short", "long", "documents"]], 1.2 + 0.24 * len(rows)) as (plot, axes):
        draw_bars(axes, rows["short"], rows["documents"])
        labels = [legible(label, _LABEL_WIDTH) for label in rows["short"] + ": " + rows["long"]]
        axes.set_yticks(range(len(rows)), labels)
        axes.set_xlabel(f"{unit.capitalize()} that define it")
    return plot
