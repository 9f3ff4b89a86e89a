"""The database: every match's log, and what is needed to find and resume a match."""
