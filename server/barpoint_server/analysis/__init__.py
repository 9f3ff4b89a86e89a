"""Judging finished matches: each roll's luck, and each decision's error."""
