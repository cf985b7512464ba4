"""``sondecast scenarios``."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scenarios.support import RECIPE, changed, expecting, scenarios


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sea-breeze.toml").write_text(RECIPE)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def index():
    return json.loads(Path("scenarios/index.json").read_text())


def test_list_names_each_scenario():
    assert "blue-day A blue day" in " ".join(scenarios("list").stdout.split())


def test_generate_writes_a_profile_a_figure_and_an_index():
    assert scenarios("generate", "sea-breeze.toml").output.startswith("Wrote 1 synthetic scenario ")
    assert set(contents("scenarios")) == {"sea-breeze.json", "sea-breeze.svg", "index.json"}
    assert index() == {
        "contract": 2,
        "synthetic": True,
        "scenarios": [
            {
                "id": "sea-breeze",
                "title": "Sea breeze",
                "lesson": "Cool air arrives.",
                "profile": "sea-breeze.json",
                "figure": "sea-breeze.svg",
            }
        ],
    }


def test_another_process_in_another_time_zone_writes_the_same_bytes():
    scenarios("generate", "smoke", "--output", "here")
    program = [sys.executable, "-c", "from sondecast.cli import main; main()"]
    subprocess.run(
        [*program, "scenarios", "generate", "smoke", "--output", "there"],
        env=os.environ | {"TZ": "Pacific/Auckland", "PYTHONHASHSEED": "7", "LC_ALL": "C"},
        check=True,
    )
    assert contents("here") == contents("there")


def test_a_folder_keeps_its_contract_and_its_other_scenarios():
    scenarios("generate", "smoke", "--contract", 1)
    scenarios("generate", "sea-breeze.toml")
    assert [entry["id"] for entry in index()["scenarios"]] == ["sea-breeze", "smoke"]
    assert json.loads(contents("scenarios")["sea-breeze.json"])["schemaVersion"] == 1
    assert scenarios("check", "smoke").exit_code == 0


@pytest.mark.parametrize("name", ["sea-breeze.json", "sea-breeze.svg", "index.json"])
def test_check_names_a_changed_file_and_leaves_it_alone(name):
    scenarios("generate", "sea-breeze.toml")
    Path("scenarios", name).write_text("edited")
    result = scenarios("check", "sea-breeze.toml")
    assert result.exit_code == 1
    assert result.stderr.count("differs") == 1
    assert f"{name} differs" in result.stderr
    assert "run: sondecast scenarios generate --output scenarios sea-breeze.toml" in result.stderr
    assert contents("scenarios")[name] == b"edited"


def test_check_fails_on_a_named_folder_that_is_not_there():
    result = scenarios("check", "smoke", "--output", "absent")
    assert (result.exit_code, "smoke.json is missing" in result.stderr) == (1, True)


def test_check_with_nothing_generated_tests_the_expectations_alone():
    result = scenarios("check", "smoke")
    assert (result.exit_code, "no files to compare" in result.stdout) == (0, True)


def test_a_broken_expectation_warns_generate_and_fails_check():
    Path("sea-breeze.toml").write_text(expecting("surface.temperatureC@14 > 30"))
    fault = "sea-breeze: expected surface.temperatureC@14 > 30, but found 23"
    for command, exit_code in (("generate", 0), ("check", 1)):
        result = scenarios(command, "sea-breeze.toml")
        assert (result.exit_code, fault in result.stderr) == (exit_code, True)


def test_a_recipe_named_after_a_real_model_is_still_synthetic():
    Path("gfs.toml").write_text(RECIPE)
    scenarios("generate", "gfs.toml")
    assert json.loads(contents("scenarios")["gfs.json"])["model"] == "synthetic"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["blueday"], "did you mean blue-day?"),
        (["absent.toml"], "absent.toml: no such file"),
        (["smoke", "bad.toml"], "bad.toml: unknown key titel; did you mean title?"),
        (["smoke", "smoke.toml"], "two different recipes are called smoke"),
        (["smoke", "--output", "bad.toml"], "bad.toml is a file"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(arguments, words):
    Path("bad.toml").write_text(changed("title", "titel"))
    Path("smoke.toml").write_text(RECIPE)
    result = scenarios("generate", *arguments)
    assert (result.exit_code, words in result.stderr) == (1, True)
    assert not Path("scenarios").exists()
