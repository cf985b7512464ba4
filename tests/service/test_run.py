import json
import re
import socket

import urllib3

from tests.builds.rig import SITES
from tests.service.rig import on_postgresql

WEB = "--port", "0", "--no-open"


def address(service, nth=0):
    return service.until(lambda: re.findall(r" at (http://127\S+/)", service.log)[nth:])[0]


def test_with_no_network_it_stays_up_says_why_and_serves_what_it_has(service):
    (service.folder / "sites.json").write_text(json.dumps({"schemaVersion": 2, "sites": SITES}))
    first = service.start(*WEB, command="run")
    service.until_published(range(4))
    first.terminate()
    assert first.wait() == 0

    service.configure(models=["gfs"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        service.server.url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        process = service.start(*WEB, command="run")
        service.until(lambda: "gfs failed: " in service.log)
        (problem,) = service.until(lambda: service.status()["alerts"])
    assert problem.startswith("no connection to the provider: ")
    assert "check the network connection" in problem
    assert "check the network connection" in service.log
    manifest = urllib3.request("GET", f"{address(service, 1)}data/propagation/manifest.json").json()
    assert (len(manifest["hours"]), process.poll()) == (4, None)
    assert "Traceback" not in service.log


@on_postgresql
def test_an_hour_is_announced_by_a_web_process_that_shares_only_the_database_and_bucket(
    service, bucket
):
    service.configure(output=bucket, propagation={"last_hour": 1})
    service.provider.withheld = {1}
    service.start("--state", "worker")
    service.start("--state", "web", "--port", "0", command="serve", mirror=False)
    service.until_published({0})
    stream = urllib3.request(
        "GET", f"{address(service)}api/events", preload_content=False, timeout=60
    )
    service.provider.withheld = set()
    lines = iter(stream.readline, b"")
    updates = (
        json.loads(next(lines)[5:]) for line in lines if line == b"event: propagation:updated\n"
    )
    assert next(each for each in updates if each.get("forecastHour") == 1)["change"] == "hour"
    stream.close()


def test_a_port_that_is_taken_stops_it_before_any_job(service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = service.start("--port", str(taken.getsockname()[1]), "--no-open", command="run")
        assert process.wait() == 1
    assert "is in use; choose another with --port" in service.log
    assert not service.server.requests
