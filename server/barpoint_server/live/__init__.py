"""Matches in play: the match machine, joined to the bots' streams, the store and the time.

Start at `referee`, which has the path of an answer, and `seats`, which has the life of a seat.
Nothing here uses gRPC: a bot comes over any `connection.Connection`.
"""
