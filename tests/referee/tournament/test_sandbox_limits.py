"""Sizes, as people write them."""

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.tournament.sandbox_limits import read_size, write_size


@pytest.mark.parametrize(
    ("text", "written"),
    [("512M", "512M"), ("512mb", "512M"), ("1.5 GiB", "1536M"), ("1024K", "1M"), ("2 g", "2G")],
)
def test_a_size_is_read_in_any_usual_form(text, written):
    assert write_size(read_size(text)) == written


@pytest.mark.parametrize(
    "text", ["", "512", "-1M", "M", "1,5G", "0K", "2T", "1e9", "9" * 999 + "G"]
)
def test_any_other_is_refused(text):
    with pytest.raises(InputError):
        read_size(text)
