"""Trains the recurrent actor-critic. Only `learner` imports torch."""
