"""How the web page tells the referee who its visitor is, with a key that only those two have.

The page keeps no token. It shows the hash of the one that the visitor signed in with.
"""

import hmac

VISITOR = "barpoint-visitor"  # the metadata that has the visitor's address
WATCHER = "watcher"  # in place of a hash: someone whom the page lets watch, and no more


def vouch(key: str, claim: str) -> str:
    return f"{key}:{claim}"


def vouched(key: str, text: str) -> str:
    """The claim, if it was made with this key; or else empty."""
    shown, _, claim = text.partition(":")
    return claim if claim and hmac.compare_digest(shown.encode(), key.encode()) else ""
