"""The bots that Barpoint starts: launching them, replacing them and keeping their output."""
