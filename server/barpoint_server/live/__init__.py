"""Matches in play: the match machine, joined to streams, the store and the time."""
