"""`python -m tweetlab` is the `tweetlab` command."""

import sys

from tweetlab.cli import main

sys.exit(main())
