"""Theory and the agents that play the task."""
