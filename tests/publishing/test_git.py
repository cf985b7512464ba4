import base64
import random
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sondecast.publish.git import Git, GitTarget
from sondecast.publish.published import DatasetError
from sondecast.standin import faults
from tests.builds.rig import GFS, HRDPS, HRRR
from tests.publishing.support import (
    ARCHIVE,
    RUNS,
    archived,
    configure,
    files_under,
    publish,
    runner,
    text,
)
from tests.publishing.victim import finished


def test_a_cycle_is_one_commit_of_the_models_that_finished(rig, repository):
    rig.server.inject(faults.status(500), "HRDPS")
    rig.build(GFS, "--model", HRRR, "--model", HRDPS, exits=1)
    for _ in range(2):
        publish(rig, repository)
    assert repository.log() == ["Publish hrrr-conus, gfs"]
    assert b"gfs 2026-08-12T12:00:00Z" in repository.git("log", "--format=%b")
    assert not [name for name in repository.files() if HRDPS in name]
    assert repository.git("branch") == b"* trunk\n"
    repository.git("fsck", "--strict")


def test_a_branch_and_folder_take_the_tree_and_the_clubs_own_files_stay(rig, repository):
    (rig.folder / "site").mkdir()
    (rig.folder / "site/index.html").write_text("Our club")
    identity = "-c user.name=Club -c user.email=club@example.org"
    for command in (
        "init -q",
        "add .",
        f"{identity} commit -qm Start",
        f"push -q {repository.to} HEAD:refs/heads/pages",
    ):
        subprocess.run(["git", *command.split()], cwd="site", check=True)
    for run in RUNS[:2]:
        rig.build(GFS, run=run)
        publish(rig, repository, "--branch", "pages", "--folder", "./wx/data/")
    tree = {f"wx/data/{name}": content for name, content in files_under(rig.tree).items()}
    assert repository.files("pages") == tree | {"index.html": b"Our club"}
    assert repository.log() == ["Publish gfs", "Publish gfs", "Start"]


def test_the_commit_is_by_gits_configured_identity(rig, repository, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_NAME", "Forecast bot")
    monkeypatch.setenv("GIT_COMMITTER_EMAIL", "bot@example.org")
    rig.build(GFS)
    publish(rig, repository)
    assert repository.git("log", "--format=%an <%ae>") == b"Forecast bot <bot@example.org>\n"


def test_processes_that_push_at_once_all_land_in_one_line_of_commits(rig, repository):
    models = [GFS, HRRR, "raqdps", "rdps"]
    for model in models:
        rig.build(model, *runner(model), steps=1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(finished, (["publish", "--to", repository.to, *runner(m)] for m in models)))
    assert sorted(repository.log()) == sorted(f"Publish {model}" for model in models)
    assert repository.files()["runs.json"].count(b"referenceTime") == 4


def test_a_refused_push_gives_gits_reason_and_the_next_try_succeeds(rig, repository):
    hook = repository.path / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho this branch is protected >&2\nexit 1\n")
    hook.chmod(0o755)
    rig.build(GFS)
    assert "this branch is protected" in publish(rig, repository, exits=1).stderr
    hook.unlink()
    publish(rig, repository)
    assert repository.files() == files_under(rig.tree)


def test_a_repository_that_is_gone_fails_the_build_but_not_its_forecast(rig, repository):
    configure(rig, repository)
    rig.build(GFS, *runner("old"), "--contract", 1, run=RUNS[0])
    publish(rig, repository, *runner("old"))
    repository.path.rename("moved")
    assert "git ls-remote failed" in rig.build(GFS, exits=1).stderr
    assert rig.profile(GFS)["hours"]

    (rig.folder / "moved").rename(repository.path)
    assert "run `sondecast build --contract 1`" in publish(rig, repository, exits=1).stderr
    rig.build(GFS, "--contract", 1)
    publish(rig, repository)
    assert archived(repository.files()[ARCHIVE])[0][0] == text(RUNS[0])
    assert repository.files() == files_under(rig.tree)


@pytest.mark.exhaustive
def test_neither_the_repository_nor_the_cache_keeps_every_version_whole(repository, tmp_path):
    def size(folder):
        return sum(map(len, files_under(folder / "objects").values()))

    dice, archives = random.Random(1), dict.fromkeys(("a/08.gz", "b/08.gz", "c/08.gz"), b"")
    slow_reader = GitTarget(repository.to, tmp_path / "state", None, "")
    for number in range(16):
        target = GitTarget(repository.to, tmp_path / "state", None, "")
        with target.attempt():
            for name in archives:
                archives[name] += dice.randbytes(20_000)
                target.write(name, archives[name], "")
            target.conclude("Publish")
        if number == 0:
            slow_reader.folders()
    tree_bytes = sum(map(len, archives.values()))  # Every version whole would be 8.5 times this.
    assert size(repository.path) < 2 * tree_bytes
    assert size(*(tmp_path / "state/git").iterdir()) < 2.1 * tree_bytes
    assert slow_reader.read("a/08.gz") == archives["a/08.gz"]
    assert (repository.files(), len(repository.log())) == (archives, 16)
    repository.git("fsck", "--strict")


def test_a_token_in_the_address_is_never_shown_or_stored(rig):
    rig.build(GFS)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://bot:hunter2@127.0.0.1:{closed.getsockname()[1]}/club.git"
        result = rig.run("publish", "--to", address)
    assert (result.exit_code, "club.git" in result.stderr) == (1, True)
    assert b"hunter2" not in b"".join(files_under(rig.folder).values()) + result.output.encode()


@pytest.mark.parametrize(
    ("typed", "sent"), [("bot:hunter2%24", "bot:hunter2$"), ("hunter2", "hunter2:")]
)
def test_a_token_reaches_its_host_and_no_command_line(tmp_path, monkeypatch, typed, sent):
    logins = []

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_response(404 if logins[-1] else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="club"')
            self.end_headers()

    # Git's trace has the command line of each process that it starts.
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    with HTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        address = f"http://{typed}@127.0.0.1:{host.server_port}/club.git"
        try:
            with pytest.raises(DatasetError, match="not found"):
                GitTarget(address, tmp_path / "state", None, "").read("runs.json")
        finally:
            host.shutdown()
    assert logins[-1] == f"Basic {base64.b64encode(sent.encode()).decode()}"
    assert "remote-http" in trace.read_text()
    assert "hunter2" not in trace.read_text()


def test_a_reader_that_waits_for_an_upload_does_not_hold_it_up(repository, tmp_path, monkeypatch):
    target, alone = GitTarget(repository.to, tmp_path / "state", None, ""), Git.alone
    is_waiting, may_go_on = threading.Event(), threading.Event()

    def held_back(git):
        if threading.current_thread().name.startswith("reader"):
            is_waiting.set()
            assert may_go_on.wait(30), "the upload is stuck behind the reader"
        return alone(git)

    monkeypatch.setattr(Git, "alone", held_back)
    with ThreadPoolExecutor(1, "reader") as pool:
        reading = pool.submit(target.read, "runs.json")
        is_waiting.wait()
        with target.attempt():
            target.write("runs.json", b"{}", "")
            may_go_on.set()
            target.conclude("Publish")
        assert reading.result() == b"{}"
