"""The bots that come with Barpoint."""
