"""Sources of posts, the matcher that routes them, and the sinks that keep them."""
