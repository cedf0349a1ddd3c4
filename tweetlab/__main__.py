"""`python -m tweetlab` is the `tweetlab` command."""

import sys

from tweetlab.cli.main import main

sys.exit(main())
