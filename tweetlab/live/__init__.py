"""Statistics of a stream as it arrives, and of any past moment."""
