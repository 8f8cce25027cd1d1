"""From a mode as it is written, numeric or symbolic, to permission bits."""

import re

_CLASSES = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": 0o7777}
_RIGHTS = {"r": 0o444, "w": 0o222, "x": 0o111, "s": 0o6000, "t": 0o1000}
_SHIFTS = {"u": 6, "g": 3, "o": 0}


def resolve(written: str, current: int, is_directory: bool) -> int:
    if written.isdigit():
        mode = int(written, 8)
        # Whoever may list a directory may enter it, so one mode can serve a whole tree.
        return mode | (mode & 0o444) >> 2 if is_directory else mode
    mode = current
    for clause in written.split(","):
        affected = 0
        for letter in re.split("[-+=]", clause)[0] or "a":
            affected |= _CLASSES[letter]
        for operator, letters in re.findall("([-+=])([^-+=]*)", clause):
            bits = 0
            for letter in letters:
                if letter in _SHIFTS:
                    bits |= (mode >> _SHIFTS[letter] & 7) * 0o111
                elif letter != "X":
                    bits |= _RIGHTS[letter]
                elif is_directory or current & 0o111:
                    bits |= 0o111
            # Puppet takes `t` whoever it is written for.
            bits &= affected | 0o1000
            if operator == "=":
                mode &= ~affected
            mode = mode & ~bits if operator == "-" else mode | bits
    return mode
