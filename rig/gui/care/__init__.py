"""The pages and dialogs for the care of the animals."""
