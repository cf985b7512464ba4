"""The files with which GitHub Actions builds a club's site, for ``init --github-pages``."""

import base64
import csv
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path

import click

import sondecast
from sondecast.config import FILE_NAME, Config
from sondecast.config.file import load_config
from sondecast.errors import InputError
from sondecast.storage.files import locked
from sondecast.storage.outputs import WrittenFiles

NEXT_STEPS = """\
Wrote .github, which has the workflow and this copy of Sondecast, and .gitignore.
Next, make an empty public repository on GitHub, and send this folder to it:
  git init -b main && git add . && git commit -m "Set up the forecast"
  git push -u https://github.com/CLUB/NAME.git main
When its first run under Actions has ended, choose the branch gh-pages under Settings, Pages.
The site is then at https://CLUB.github.io/NAME/"""

_FOLDER = Path(".github")
_METADATA = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")


def check_for_github(config: Config) -> None:
    """Refuse settings that a runner could not use, or that a public repository would give away."""
    sites = Path(config.sites)
    if sites.is_absolute() or sites.parts[0] in ("..", "~") or sites.is_symlink():
        raise InputError(
            f"GitHub will have only this folder, so copy {sites} into it and name that"
        )
    if (config.output, config.state) != (Config().output, Config().state) or config.publish.to:
        raise InputError("the workflow sets the output, the state and [publish]; leave them out")
    addresses = [
        it for rule in config.alerts for it in ([rule.to] if isinstance(rule.to, str) else rule.to)
    ]
    if config.station.place or config.database or any(it[:1] != "$" for it in addresses):
        raise InputError(
            f"{FILE_NAME} will be public, so leave out the station and the database, and write "
            'an alert\'s address as "$ALERTS_TO", which is a secret of the repository'
        )


def write_github_files() -> None:
    """Write or renew the workflow and the wheel. An edited workflow is not replaced."""
    name, workflow = "workflows/forecast.yml", Path(__file__).with_name("forecast.yml").read_bytes()
    with locked(_FOLDER):
        ledger = WrittenFiles(_FOLDER / ".sondecast-files")
        ledger.put(name, workflow)
        ledger.put(f"sondecast-{sondecast.__version__}-py3-none-any.whl", _own_wheel())
        ledger.finish()
    ignored = Path(".gitignore")
    held = ignored.read_bytes().splitlines() if ignored.exists() else []
    # The state has the web key and the logbook.
    if lacking := [it for it in (b"/data/", b"/state/", b"/.venv/") if it not in held]:
        with ignored.open("ab") as file:
            file.write(b"\n".join([b""] * bool(held) + [*lacking, b""]))


def add_github_files() -> None:
    """Write the files for the settings that are here, and say what to do next."""
    check_for_github(load_config())
    is_new = not Path(".git").exists()
    write_github_files()
    click.echo(NEXT_STEPS if is_new else "Wrote .github and .gitignore. Commit and push them.")


def _own_wheel() -> bytes:
    """Pack this installation, as Sondecast is on no index and its source may be out of reach."""
    package, installed = Path(sondecast.__file__).parent, metadata.distribution("sondecast")
    files = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("[!.]*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    info = f"sondecast-{sondecast.__version__}.dist-info"
    files |= {
        f"{info}/{it}": text.encode() for it in _METADATA if (text := installed.read_text(it))
    }
    record = io.StringIO()
    rows = [(name, f"sha256={_digest(content)}", len(content)) for name, content in files.items()]
    csv.writer(record).writerows([*rows, (f"{info}/RECORD", "", "")])
    files[f"{info}/RECORD"] = record.getvalue().encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        for name, content in files.items():
            # With no date, so that the same installation gives git the same bytes.
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
