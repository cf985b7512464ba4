import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from sondecast.standin import StandIn
from tests.publishing.victim import SONDECAST

WORKFLOW = Path(__file__).parents[2] / "examples/github-actions/forecast.yml"


@pytest.mark.parametrize(
    ("settings", "repository_name", "address"),
    [
        ('[soaring]\ncraft = "sailplane"', "club/wx", "https://club.github.io/wx/"),
        ('[web]\ntitle = "Club"', "Club/club.github.io", "https://club.github.io/"),
        ('[web]\naddress = "https://club.example/"', "club/wx", "https://club.example/"),
    ],
)
def test_links_lead_to_the_site_on_github_pages(tmp_path, settings, repository_name, address):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["forecast"]["steps"]
    (script,) = (it["run"] for it in steps if it.get("name", "").startswith("Say where"))
    (file := tmp_path / "sondecast.toml").write_text(settings)
    environment = os.environ | {"GITHUB_REPOSITORY": repository_name}
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)
    assert tomllib.loads(file.read_text())["web"]["address"] == address


@pytest.mark.exhaustive
def test_the_example_workflow_publishes_once_however_many_fresh_runners_take_it(rig, repository):
    rig.server.resolve = StandIn().resolve
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["forecast"]["steps"]
    scripts = [step["run"] for step in steps if re.search("sondecast[ .]", step.get("run", ""))]
    script = "\n".join(scripts).replace("sondecast build", "sondecast build --max-steps 8")
    script = re.sub("sondecast (build|terrain)", rf"\g<0> --mirror {rig.server.url}", script)
    environment = os.environ | {
        "PATH": f"{Path(SONDECAST).parent}:{os.environ['PATH']}",
        "GITHUB_SERVER_URL": rig.folder.as_uri(),
        "GITHUB_REPOSITORY": repository.path.stem,
        "GITHUB_OUTPUT": "outputs",
    }
    for name in ("first", "second"):
        (disk := rig.folder / name).mkdir()
        (disk / "sondecast.toml").write_text('sites = "../sites.json"\nsoaring.models = ["geps"]')
        subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], cwd=disk, env=environment, check=True
        )
    assert sorted(repository.log()) == ["Publish geps", "Publish the site"]
    assert {"index.html", "api/launches/ridge.json"} <= repository.files("gh-pages").keys()
    assert "docs/data/geps/sites/ridge.json" in repository.files()
    assert [path.parent.name for path in rig.folder.glob("*/outputs")] == ["first"]
