"""The animals: their register, welfare, shaping, and the second copy of their sessions."""
