"""Which model is this mouse? Each is judged by the licks it predicts from the cues that the mouse heard."""
