"""Finding the database or the server that a command means, and asking it."""
