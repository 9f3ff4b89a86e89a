"""Matches and standings as people and programs read them: English, boards and JSON."""
