"""Which of a tournament's matches are due, and starting them."""
