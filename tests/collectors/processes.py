"""The `tweetlab` command in a process of its own. It is forked ready-loaded, so that kills hit real work."""

import multiprocessing
import os
import resource
import sys

_FORKS = multiprocessing.get_context("forkserver")
_MODULES = ["cli.main", "collectors.run", "collectors.purge", "collectors.sources.services"]
_FORKS.set_forkserver_preload([__name__, "tweepy", "boto3", "pandas", *(f"tweetlab.{m}" for m in _MODULES)])


def start(*arguments, largest_file=resource.RLIM_INFINITY):
    process = _FORKS.Process(
        target=_run, args=[[*map(str, arguments)], dict(os.environ), largest_file], daemon=True
    )
    process.start()
    return process


def finish(process):
    """The exit status."""
    process.join(120)
    return process.exitcode


def _run(arguments, environment, largest_file):
    from tweetlab.cli.main import main

    os.environ.clear()
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.exit(main(arguments))
