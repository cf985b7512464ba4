import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from sondecast.standin import Server, faults
from sondecast.wire import Client
from tests.service.rig import SONDECAST


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(folder, config):
    (folder / "sondecast.toml").write_text(config)
    done = subprocess.run([SONDECAST, "worker", "--mirror", "."], capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("[jobs]\nrescue_seconds = 15", "rescue_seconds must be at least 40"),
        ("[jobs]\nheartbeat_seconds = 30", "a worker that is still alive"),
        ("[jobs]\nmax_attemps = 2", "jobs.max_attemps; did you mean max_attempts?"),
        ('database = "mysql://club@localhost/wx"', "database must be like postgresql://"),
        ('sites = "lost.csv"', "lost.csv"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_start_up(tmp_path, config, words):
    line = refusal(tmp_path, config)
    assert line.startswith("error: ")
    assert words in line


def test_a_database_that_is_not_there_is_named_without_its_password(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/wx"
        line = refusal(tmp_path, f'database = "postgresql://club:hunter2@{place}"')
    assert (
        line == f"error: cannot use the database postgresql://club:***@{place}: Connection refused"
    )


def test_a_mistyped_queue_is_refused_with_the_nearest():
    result = CliRunner().invoke(sondecast, ["worker", "--queue", "soaring,propogation"])
    assert (result.exit_code, "did you mean propagation?" in result.stderr) == (2, True)


def test_asking_about_a_service_that_never_ran_creates_nothing(tmp_path):
    assert "has never run here" in CliRunner().invoke(sondecast, ["status"]).stdout
    assert "no service has run on" in CliRunner().invoke(sondecast, ["jobs"]).stderr
    assert not [*tmp_path.iterdir()]


def test_clients_that_share_a_state_folder_share_each_hosts_gate(tmp_path):
    def fetch(client):
        with client.session() as session:
            return session.get("https://provider.example/file", bytes)

    with Server(lambda *_: b"weather") as server, ThreadPoolExecutor(9) as pool:
        server.inject(faults.slow(0.1))
        clients = [
            Client(server.url, {"provider.example": 3}, gates_folder=tmp_path) for _ in "abc"
        ]
        assert set(pool.map(fetch, clients * 9)) == {b"weather"}
    assert server.most_at_once["provider.example"] == 3
