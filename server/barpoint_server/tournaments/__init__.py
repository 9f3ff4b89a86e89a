"""Tournaments in play."""
