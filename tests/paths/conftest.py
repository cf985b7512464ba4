import json

import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast


class Paths:
    """``sondecast path`` in an empty folder, with an empty mirror."""

    def __init__(self, folder):
        self.folder, self.mirror = folder, folder / "mirror"
        self.mirror.mkdir()

    def run(self, *arguments, exits=0):
        arguments = ["path", "--mirror", self.mirror, *arguments]
        result = CliRunner().invoke(sondecast, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)


@pytest.fixture
def paths(tmp_path, monkeypatch, short_pauses):
    monkeypatch.chdir(tmp_path)
    return Paths(tmp_path)
