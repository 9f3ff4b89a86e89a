"""Running things: started bots, series of matches, and the long-lived server."""
