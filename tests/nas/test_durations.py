import pytest

from nas.durations import format_duration, parse_duration
from search_spaces.errors import UserError


@pytest.mark.parametrize("text", ["90m", "1.5h", "1h30m", " 1H 30 min ", "5400s"])
def test_durations_are_read_as_typed(text):
    assert parse_duration(text) == 5400


@pytest.mark.parametrize("text", ["90", "", "-5m", "1,5h", "1:30", "2 weeks"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(UserError, match="with its unit"):
        parse_duration(text)


@pytest.mark.parametrize("seconds", [1, 119.5, 121, 3600, 3601, 100_000])
def test_a_printed_duration_can_be_typed_back(seconds):
    assert seconds <= parse_duration(format_duration(seconds)) < seconds + 60
