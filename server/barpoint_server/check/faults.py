"""The ways in which a step does not pass."""


class FaultError(Exception):
    """The bot did something wrong. Without `advice`, the step's own applies."""

    def __init__(self, what: str, advice: str = "") -> None:
        super().__init__(what)
        self.advice = advice


class SlowStartError(FaultError):
    """The bot's process ran out of time before it had made a move."""


class SkipError(Exception):
    """The step cannot run, or does not apply to this bot."""
