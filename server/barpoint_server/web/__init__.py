"""The web page: read-only, and drawn in the browser from the events."""
