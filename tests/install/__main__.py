"""``python -m tests.install [wheel | git] [PYTHON]`` installs the last commit as a stranger would.

In an empty environment outside the checkout, with the package's folder read-only, the demo must
reach its map, and ``build --grib`` must make a windgram.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urljoin

import urllib3

from tests.reference import CORPUS

CHECKOUT = Path(__file__).parents[2]
_KEY = "the-key-of-an-installation-test"
_PATIENCE_S = 600


def install(folder, way, python):
    subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
    pip, source = [folder / "venv/bin/pip", "--quiet"], f"git+{CHECKOUT.as_uri()}"
    if way == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
        (source,) = folder.glob("sondecast-*.whl")
    subprocess.run([*pip, "install", "-c", CHECKOUT / "constraints.txt", source], check=True)
    (package,) = folder.glob("venv/lib/*/site-packages/sondecast")
    subprocess.run(["chmod", "-R", "a-w", package], check=True)
    # Without its capabilities, even root is held to the permissions.
    plain = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.getuid() == 0)
    return package, [*plain, folder / "venv/bin/sondecast"]


def check_demo(sondecast, env, **how):
    started_at = time.monotonic()
    command = [*sondecast, "demo", "--no-open", "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=env | {"SONDECAST_KEY": _KEY},
        **how,
    ) as demo:
        try:
            line = next(line for line in demo.stdout if " at http://" in line)
            address, waited_s = re.search(r"http://\S+", line)[0], {}
            wanted = {
                "map hour": "propagation/manifest.json",
                "windgram": "hrrr-conus/manifest.json",
            }
            while len(waited_s) < len(wanted):
                assert time.monotonic() - started_at < _PATIENCE_S, "the demo published too little"
                for what, path in wanted.items():
                    if urllib3.request("GET", f"{address}data/{path}").status == 200:
                        waited_s.setdefault(what, time.monotonic() - started_at)
                time.sleep(0.25)
            for page in ("", "map/", "path/", "contacts/", "status/"):
                check_page(address + page)
            (hour, *_) = urllib3.request("GET", f"{address}data/{wanted['map hour']}").json()[
                "hours"
            ]
            image = urllib3.request("GET", f"{address}data/propagation/{hour['images']['10G']}")
            assert image.data.startswith(b"\x89PNG")
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    return ", ".join(f"first {what} after {seconds:.0f} s" for what, seconds in waited_s.items())


def check_page(address):
    """With every script and style that it names, as those are what a wheel can lack."""
    page = urllib3.request("GET", address, headers={"Authorization": f"Bearer {_KEY}"})
    assert page.status == 200, address
    files = re.findall(r'(?:src|href)="([^":]+\.(?:js|css))"', page.data.decode())
    assert files, address
    for name in files:
        assert urllib3.request("GET", urljoin(address, name)).status == 200, name


def check_build(sondecast, cwd, **how):
    (cwd / "club.csv").write_text("name,lat,lon\nKasprowy,49.232,19.982\n")
    files = sorted(CORPUS.glob("multilevel/gfs-0p25-poland-2020080412/*.grib2"))
    profile = "data/local/sites/kasprowy.json"
    for arguments in (["build", "--grib", *files, "--sites", "club.csv"], ["chart", profile]):
        output = ["--output", "data" if "build" in arguments else "kasprowy.svg"]
        subprocess.run([*sondecast, *arguments, *output], check=True, cwd=cwd, **how)
    assert json.loads((cwd / profile).read_text())["hours"]
    assert "Kasprowy" in (cwd / "kasprowy.svg").read_text()


def check_github_pages(sondecast, cwd, **how):
    """The wheel that ``init`` packs for the workflow has all that was installed."""
    (club := cwd / "club").mkdir()
    subprocess.run([*sondecast, "init", "46.6,7.8", "--github-pages"], check=True, cwd=club, **how)
    (wheel,) = club.glob(".github/sondecast-*.whl")
    pip = [cwd / "venv/bin/pip", "--quiet", "install", "--no-deps", "--no-compile", "--target"]
    subprocess.run([*pip, cwd / "runner", wheel], check=True)
    (installed,) = cwd.glob("venv/lib/*/site-packages/sondecast")
    subprocess.run(
        ["diff", "-r", "-x", "__pycache__", installed, cwd / "runner/sondecast"], check=True
    )
    assert (installed / "constraints.txt").read_text() == (CHECKOUT / "constraints.txt").read_text()


def main(way="wheel", python=sys.executable):
    folder = Path(tempfile.mkdtemp(prefix="sondecast-install-"))
    try:
        package, sondecast = install(folder, way, python)
        environment = {"PATH": os.defpath + os.pathsep + os.environ["PATH"], "HOME": str(folder)}
        how = {"cwd": folder, "env": environment, "text": True}
        timings = check_demo(sondecast, **how)
        check_build(sondecast, **how)
        check_github_pages(sondecast, **how)
        assert not [*package.rglob("*.nbi")], "the package's folder was written to"
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
        shutil.rmtree(folder)
    print(f"Installed from {way}, with {python}: {timings}.")


main(*sys.argv[1:])
