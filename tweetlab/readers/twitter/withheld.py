"""The notices that X sends in place of the text of a post that it withholds."""

import re

from tweetlab.readers.batch import AuditNote, Batch
from tweetlab.readers.schema import Post

# The whole text must be the notice, since people also write about one. Polars reads this pattern too.
WITHHELD_NOTICE = (
    r"^(?:RT @\w+: )?(?:@\w+['’]s account|This (?:account|[Tt]weet|[Pp]ost)(?: from @\w+)?) (?:has been|is) "
    r"(?:withheld in: [^.]+"
    r"|withheld (?:in [^.]+ )?(?:in response to a (?:legal demand|report from the copyright holder)"
    r"|(?:based on|due to) local law(?:s|\(s\))?)"
    r"|temporarily unavailable because it violates the (?:Twitter|X) Media Policy)"
    r"\.(?: Learn more[.:]?)?(?: https?://\S+)?\s*$"
)
# Such a post still stands in other countries, and another file may have its text.
IN_SOME_COUNTRIES = r"withheld in:? [^r]"
TEXT_WITHHELD = "posts withheld in some countries, which are kept without their notice"
POST_WITHHELD = "notices that stand in for withheld posts"
_is_notice = re.compile(WITHHELD_NOTICE).match


def add_unless_withheld(post: Post, batch: Batch) -> None:
    if not (post.text and _is_notice(post.text)):
        batch.add(post)
    elif re.search(IN_SOME_COUNTRIES, post.text):
        post.text, post.truncated, post.hashtags, post.mentions, post.urls = "", True, [], [], []
        batch.add(post)
        batch.note(AuditNote(TEXT_WITHHELD, "values lost", "text", 1))
    else:
        batch.skip()
        batch.note(AuditNote(POST_WITHHELD, "posts skipped", "withheld", 1))
