"""The error that must never cost a bot its matches."""

from barpoint_referee.errors import InputError


class HostsError(InputError):
    """A fault of the machine or its host, which stops the run whatever `on_failure` says."""
