"""The report on a session, a mouse or a cohort."""
