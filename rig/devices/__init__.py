"""Drivers. They are the same in a mouse session and in a dry run."""
