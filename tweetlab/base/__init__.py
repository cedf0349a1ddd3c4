"""What every other folder needs: arguments, errors, settings, storage and the executor."""
