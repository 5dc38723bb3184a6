"""What mice did: tidy trial tables, their statistics, and the nulls to hold them against."""
