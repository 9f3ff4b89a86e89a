"""Engines as the tests reach them."""

from dataclasses import replace

from barpoint_client.specs import read_spec


def bridge_to(command, name):
    return replace(read_spec(f"cmd:{command}"), name=name).load()
