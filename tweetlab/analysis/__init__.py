"""Questions asked of a corpus. Each answers with a pandas table."""
