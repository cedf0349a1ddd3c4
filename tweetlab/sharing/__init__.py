"""What may be passed on to others."""
