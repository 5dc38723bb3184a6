"""A session in other programs' formats."""
