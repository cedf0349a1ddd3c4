"""Every format in which Twitter and X have given out posts."""
