"""`python -m benchmarks` prints the board of every feature. Each other module here runs on its own."""

from benchmarks.board import main

main()
