"""The one way to learn what happens in a referee: add an Observer to `Referee.observers`."""

from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.stream import Stream


class Observer:
    """Something that is told of a referee's work, on its event loop. Override what you need."""

    def stream_opened(self, stream: Stream) -> None:
        """A bot has said hello, and has been given back the matches that it was playing."""

    def stream_closed(self, stream: Stream) -> None:
        """Its matches wait for another. Nobody is told of this once the referee is stopping."""

    def match_opened(self, live: LiveMatch) -> None:
        """A match has been created or resumed. It has yet to be seated."""

    def match_ended(self, live: LiveMatch) -> None:
        """A match's end is stored. Its seats are still as they were."""

    def match_lost(self, live: LiveMatch) -> None:
        """A match has turned out to be another referee's."""

    def committed(self, seconds: float) -> None:
        """Events have been stored, which took this long."""

    def stalled(self, seconds: float) -> None:
        """The event loop did not run for this long, and so neither did the clocks."""
