"""Labels that never show an empty box: a font that has the character, else its name or its sound."""

from functools import cache

import regex
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from tweetlab.text.emoji import EMOJI_RUN, split_emoji

MAIN_FONT = "DejaVu Sans"  # it comes with matplotlib
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Variation_Selector}--\n]", regex.V1)


def legible(label: object, width: int = 200) -> str:
    """The text with its emoji named, and spelled in Latin letters in brackets where no font can draw it.

    >>> legible("wet 🥶 🇳🇴")
    'wet (cold face) (flag: Norway)'
    """
    text = " ".join(str(label).split())
    if not text.isascii():
        text = _INVISIBLE.sub("", regex.sub(EMOJI_RUN, lambda run: _name_emoji(run[0]), text))
        text = regex.sub(r"[^ #@]+", lambda word: _drawable(word[0]), text)
    return text if len(text) <= width else text[: width - 1] + "…"


def families_for(text: str) -> list[str]:
    """The fonts that together draw a `legible` text."""
    return list(dict.fromkeys([MAIN_FONT, *filter(None, map(_family_with, sorted(set(text))))]))


def _name_emoji(run: str) -> str:
    from emoji import EMOJI_DATA

    def named(emoji: str) -> str:
        name = EMOJI_DATA[emoji]["en"].strip(":").replace("_", " ")
        if "\U0001f1e6" <= emoji[0] <= "\U0001f1ff":
            name = f"flag: {name}"
        picture = emoji.removesuffix("\ufe0f")
        return f"{picture} ({name})" if len(picture) == 1 and _has(MAIN_FONT, picture) else f"({name})"

    return " ".join(map(named, split_emoji(run))) or run


def _drawable(word: str) -> str:
    if all(map(_family_with, word)):
        return word
    from anyascii import anyascii

    return f"[{anyascii(word) or ' '.join(f'U+{ord(character):04X}' for character in word)}]"


@cache
def _family_with(character: str) -> str | None:
    if character.isascii() or _has(MAIN_FONT, character):
        return MAIN_FONT
    # Some fonts draw a labelled box for every character, and some put their own signs at others' places.
    names = {font.name for font in font_manager.fontManager.ttflist if font.style == "normal"}
    usable = (name for name in names if not regex.match(r"\.?Last ?Resort|cm|STIX|.*Emoji", name))
    ranked = sorted(usable, key=lambda name: ("Sans" not in name, name))
    return next((name for name in ranked if _has(name, character)), None)


def _has(family: str, character: str) -> bool:
    font = _font(family)
    return font is not None and font.get_char_index(ord(character)) != 0


@cache
def _font(family: str) -> FT2Font | None:
    try:
        return font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or not scalable
        return None
