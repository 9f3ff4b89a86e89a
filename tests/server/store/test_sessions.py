import itertools

import sqlalchemy as sa

from barpoint_server.store import schema, sessions
from barpoint_server.store.sessions import LIFE_SECONDS, Sessions


def rows(database):
    with database.reading() as connection:
        return connection.execute(sa.select(schema.sessions)).all()


def test_a_session_lasts_until_it_is_ended_is_crowded_out_or_expires(database, monkeypatch):
    monkeypatch.setattr(sessions, "now_ms", itertools.count().__next__)
    monkeypatch.setattr(sessions, "_MOST_OF_A_TOKEN", 2)
    stored = Sessions(database)
    secrets = [stored.add(token_hash) for token_hash in "baaa"]
    assert list(map(stored.token_hash, [*secrets, "", "\0é"])) == ["b", "", "a", "a", "", ""]
    assert not any(secret in str(rows(database)) for secret in secrets)
    stored.end(secrets[2])
    assert list(map(stored.token_hash, secrets)) == ["b", "", "", "a"]

    monkeypatch.setattr(sessions, "now_ms", lambda: 1000 * LIFE_SECONDS + 1)
    assert list(map(stored.token_hash, secrets)) == ["", "", "", "a"]
    stored.add("c")
    assert sorted(row.token_hash for row in rows(database)) == ["a", "c"]
