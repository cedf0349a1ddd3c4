"""Collect, count and report on social posts.

>>> import tweetlab as tl
>>> corpus = tl.load(tl.SAMPLE)
>>> tl.top_authors(corpus, n=3).shape
(3, 3)
"""

import lazy_loader

# The names are those of __init__.pyi. Each loads on first use, so importing pulls in no heavy library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
