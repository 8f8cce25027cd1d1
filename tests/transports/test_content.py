import pytest

from transports.content import Content
from transports.errors import FileError


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(FileError, match="absent: No such file"):
        Content.of_file(tmp_path / "absent")
