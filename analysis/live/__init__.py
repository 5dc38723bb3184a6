"""A session as the window shows it, whether it is running, re-attached or replayed."""
