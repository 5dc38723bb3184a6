"""One session on the screen, live or replayed."""
