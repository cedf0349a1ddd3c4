"""Glossaries that stay current. A topic is an abbreviation with one meaning; a hoard is a set of topics."""

from tweetlab.hoards.glossaries import glossary, mine_hoard
from tweetlab.hoards.hoard import Hoard
from tweetlab.hoards.incremental import Hoards
from tweetlab.hoards.topics import Topic

__all__ = ["Hoard", "Hoards", "Topic", "glossary", "mine_hoard"]
