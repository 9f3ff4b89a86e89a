"""Tournaments as pure functions of their rounds, their results and the host's rulings."""
