"""The first page: start a session, or go back to one."""
