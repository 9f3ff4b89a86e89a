"""What a list costs, counted in SQLite's own steps instead of in time."""

import contextlib

import pytest
import sqlalchemy as sa

from barpoint_server.store import reader as reader_module
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader, Selection
from barpoint_server.store.writer import Writer
from tests.support.scribe import Scribe


@pytest.mark.parametrize(
    "selection",
    [
        Selection(bot="rare", tournament="big"),
        Selection(bot="ann", tournament="small"),
        Selection(bot="ann", variant="backgammon"),
    ],
)
def test_a_rare_filter_beside_a_common_one_costs_no_more_as_matches_pile_up(
    tmp_path, monkeypatch, selection
):
    monkeypatch.setattr(reader_module, "_COMMON", 10)
    steps = []
    with (
        Database(str(tmp_path / "store.db"), create=True, durable=False) as database,
        contextlib.closing(Writer(database, served=False)) as writer,
    ):

        @sa.event.listens_for(database.engine, "checkout")
        def count_steps(connection, *_):
            connection.set_progress_handler(lambda: steps.append(1), 1)

        def cost_after(numbers):
            writer.commit([Scribe(f"m{n}", tournament="big").start() for n in numbers])
            steps.clear()
            assert len(MatchReader(database).page(selection, 5).matches) == 1
            return len(steps)

        writer.commit([Scribe("a", ("rare", "bob"), tournament="big").start()])
        writer.commit([Scribe("b", variant="backgammon", tournament="small").start()])
        before = cost_after(range(20))
        assert cost_after(range(20, 100)) <= before
