"""What the collector needs of a place that keeps records."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from tweetlab.collectors.checkpoint import Checkpoint


class Sink(ABC):
    """Each round of a collection is `write` for each key, `sync`, the checkpoint's commit, and `tend`."""

    def __init__(self, target: str, checkpoint: Checkpoint) -> None:
        self.target, self.checkpoint = target, checkpoint

    @abstractmethod
    def write(self, key: str, ids: Sequence[str], lines: Sequence[bytes]) -> None:
        """Take records, with the id of the post that each is about."""

    @abstractmethod
    def sync(self, is_stopping: Callable[[], bool]) -> None:
        """Return once all that was written is durable, or raise."""

    @abstractmethod
    def tend(self) -> None:
        """Do the work that has to wait for a commit."""

    @abstractmethod
    def close(self) -> None:
        """Finish with what has been committed."""
