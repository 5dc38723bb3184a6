"""Starting a session, and reaching one that is running."""
