from hypothesis import given
from hypothesis import strategies as st

from barpoint_server.verify.schedule import SlotSet

SLOTS = st.integers(0, 5000) | st.sampled_from([1023, 1024, 1025, 2047, 2048])


@given(st.sets(SLOTS), SLOTS, SLOTS)
def test_it_agrees_with_a_plain_set(added, one, other):
    slots, span = SlotSet(), range(*sorted((one, other)))
    for slot in added:
        slots.add(slot)
    assert all(slot in slots for slot in added)
    assert (one in slots) == (one in added)
    assert slots.count_in(span) == len(added.intersection(span))
