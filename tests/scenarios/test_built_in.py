"""Every built-in scenario, by being in the registry, and the page that shows them."""

import json
import re
from pathlib import Path

import pytest

from sondecast.soaring.scenarios import broken_expectations, profile_bytes, read_recipe, registry
from tests.physics.support import validate_profile
from tests.reference import needs_reference_data
from tests.scenarios.support import scenarios

DOCS = Path(__file__).parents[2] / "docs"
RENEW = (
    "sondecast scenarios generate --output /tmp/days && cp /tmp/days/*.svg docs/images/scenarios/"
)

each_scenario = pytest.mark.parametrize("scenario", registry().values(), ids=list(registry()))


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenarios")
    result = scenarios("generate", "--output", folder)
    assert (result.exit_code, result.stderr) == (0, "")
    return folder


@each_scenario
def test_the_weather_teaches_what_the_recipe_claims(scenario):
    assert len(scenario.expectations) >= 4
    assert broken_expectations(scenario) == []


@each_scenario
def test_profile_and_figure_are_labelled_synthetic(scenario, generated):
    profile = json.loads((generated / f"{scenario.id}.json").read_bytes())
    assert (profile["model"], profile["semantics"]["synthetic"]) == ("synthetic", True)
    assert "SYNTHETIC" in (generated / f"{scenario.id}.svg").read_text()


@needs_reference_data
@each_scenario
def test_the_profile_validates_in_both_contracts(scenario, generated):
    validate_profile(json.loads(profile_bytes(scenario, 1, "classic")))
    validate_profile(json.loads((generated / f"{scenario.id}.json").read_bytes()))


def test_the_committed_figures_are_current(generated):
    committed, current = (
        {path.name: path.read_text() for path in folder.glob("*.svg")}
        for folder in (DOCS / "images/scenarios", generated)
    )
    stale = [name for name in committed | current if committed.get(name) != current.get(name)]
    assert not stale, f"run: {RENEW}"


@each_scenario
def test_the_manual_links_the_figure(scenario):
    assert f"(images/scenarios/{scenario.id}.svg)" in (DOCS / "read-a-forecast.md").read_text()


def test_the_manuals_example_recipe_meets_its_expectations():
    page = (DOCS / "reference/input-files.md").read_text()
    example = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    assert broken_expectations(read_recipe("example", example.encode())) == []
