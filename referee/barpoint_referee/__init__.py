"""The rules and the match, with no I/O. Bots use them through `barpoint_client.State`."""
