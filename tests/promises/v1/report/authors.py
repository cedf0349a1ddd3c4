#!/usr/bin/env python
# coding: utf-8

# # Authors
# 
# Who posts most, and is this the talk of a crowd or of a few?

source = None  # a file, folder, glob or s3:// URL; None is the synthetic sample
tags = None  # such as "rain,snow"; None picks the commonest
since = None  # such as "2015-06-14" or "2015-06-14 09:30"
until = None  # exclusive
tz = "UTC"
lang = None  # such as "en"
reposts = True  # True, False or "only"
n = 20  # rows in each top list
scheduler = None  # a Dask address, such as "tcp://host:8786"
pseudonymize = False


# Parameters
source = ["/study/v1/posts.jsonl"]
tags = ["#rain"]
since = None
until = None
tz = "UTC"
lang = []
reposts = True
n = 20
pseudonymize = False
scheduler = None


import tweetlab as tl
from tweetlab.report import sentences

posts = tl.load(source or tl.SAMPLE, scheduler=scheduler, pseudonymize=pseudonymize)
corpus = posts.filter(since, until, tz, lang=lang, reposts=reposts)
tl.show(sentences.about_corpus(corpus, tz))


# ## The most active accounts
# 
# Accounts are counted by id, so a change of name splits nothing, and are shown under their latest handle. The Gini coefficient is 0 when all accounts post equally, and near 1 when one does nearly all the posting.

with tl.if_possible():
    authors = tl.top_authors(corpus, n)
    tl.show(sentences.about_authors(authors), finding=True)
    tl.show(tl.plot_top(authors, n), authors)


# ## Under each tag
# 
# An account that leads under several tags may be a news outlet, a campaign, or just keen.

with tl.if_possible():
    tl.show(tl.top_authors_by_tag(corpus, tl.choose_tags(corpus, tags), n=5))


# ## When they post
# 
# A ranking holds only for its interval. To rank one stretch of this timeline, set `since` and `until`.

with tl.if_possible():
    tl.show(tl.plot_timeline(tl.timeline(corpus, every=None, tz=tz)), finding=True)

