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
_is_notice = re.compile(WITHHELD_NOTICE).match


def skip_withheld(batch: Batch, count: int = 1) -> None:
    batch.skip(count)
    batch.note(AuditNote("notices that stand in for withheld posts", "posts skipped", "withheld", count))


def add_unless_withheld(post: Post, batch: Batch) -> None:
    if post.text and _is_notice(post.text):
        skip_withheld(batch)
    else:
        batch.add(post)
