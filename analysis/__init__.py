"""The session record, the models and everything computed from them."""
