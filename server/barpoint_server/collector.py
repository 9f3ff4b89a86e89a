"""Setting Python's cycle collector for a process that referees or serves."""

import gc

# Each wave of decisions makes and frees thousands, so Python's usual 700 collects in vain.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def spare_the_imports() -> None:
    """They last as long as the process, so no collection need walk them, nor the one at exit."""
    gc.freeze()


def collect_seldom() -> None:
    """For a run, where speed counts for more than memory."""
    spare_the_imports()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
