"""Barpoint's protocol. The messages and services are in `barpoint.v1`."""
