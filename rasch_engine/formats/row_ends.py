"""Where delimited text may be cut, given that a quoted cell can hold line breaks."""

import numpy as np

from rasch_engine.models.arrays import Ints, compiled

_QUOTE, _CR, _LF = b'"\r\n'


def line_end(data: bytes) -> int:
    """The end of the last whole line, or 0. A CR at the very end may be half a CRLF."""
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1


def row_end(data: bytes, separator: str) -> int:
    """The end of the last whole row, or 0. `data` starts with a row."""
    if b'"' not in data:
        return line_end(data)
    return _row_end(np.frombuffer(data, np.uint8), ord(separator))


@compiled
def _row_end(data: Ints, separator: int) -> int:
    """Counting quotes would not do, since the one in `5" disk` opens nothing.

    A run of an even number of quotes changes nothing. An odd run opens or closes a cell if it
    follows a separator or a line break, and after any other odd run no cell is open. So the search
    goes backwards, and seldom further than a row.
    """
    if_closed = if_open = 0  # the answer, by whether a quoted cell is open at this point
    odd = False
    for at in range(len(data) - 1, -1, -1):
        byte = data[np.uint64(at)]
        if byte == _QUOTE:
            odd = not odd
            continue
        if odd:
            if byte in (separator, _CR, _LF):
                if_closed, if_open = if_open, if_closed
            elif if_closed:
                return if_closed
            else:
                if_open = 0
            odd = False
        if not if_closed and (byte == _LF or (byte == _CR and at + 1 < len(data))):
            if_closed = at + 1
    return if_open if odd else if_closed
