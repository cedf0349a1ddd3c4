"""The `tweetlab` command: arguments in, library calls out."""
