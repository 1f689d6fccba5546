"""An event stream reads the same however it is cut."""

import pytest

from wireproof_suite.mcp.sse import Event, EventReader

STREAM = b"\xef\xbb\xbf: hi\n\nid: 1\nretry: 5\ndata\n\nevent: other\ndata:a\ndata:  b\n\ndata: unfinished\n"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_events_do_not_depend_on_chunks_or_line_ends(ending, size):
    stream, reader = STREAM.replace(b"\n", ending), EventReader()
    events = [event for at in range(0, len(stream), size) for event in reader.feed(stream[at : at + size])]
    assert events == [Event("message", b"", "1", 5), Event("other", b"a\n b", None, None)]
