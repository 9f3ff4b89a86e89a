"""Matches as people and programs read them: narration, boards and the JSON form."""
