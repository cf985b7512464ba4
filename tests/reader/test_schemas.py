import copy
import json
from datetime import timedelta

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from sondecast.cli import sondecast
from sondecast.contract.schemas import DOCUMENTS, json_schema
from sondecast.standin import Server
from tests.builds.rig import RUN, Rig, usual_stand_in
from tests.reader.support import FIRST_RUN, observation, place, profile, smoke, text
from tests.reference import ORACLE, needs_reference_data, oracle

SAMPLE = "data-sample/hrdps-continental"
GONE = object()
WRONG_VALUES = (GONE, None, "", "Not so", -1, 0, 0.5, 1000, True, [], "2026-08-12T12:00:00+00:00")


def ours(document, version):
    return Draft202012Validator(json_schema(document, version))


def printed(*arguments, exit_code=0):
    result = CliRunner().invoke(sondecast, ["schema", *arguments], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


@pytest.mark.parametrize("version", [1, 2])
def test_every_schema_is_printed_and_is_sound_json_schema(version):
    schemas = json.loads(printed("--contract", str(version)).stdout)
    assert tuple(schemas) == DOCUMENTS
    for name, schema in schemas.items():
        Draft202012Validator.check_schema(schema)
        assert f" {name}" in printed("--help").stdout


def test_one_schema_is_printed_alone_or_all_are_written_to_a_folder(tmp_path):
    printed("--output", str(tmp_path))
    assert (tmp_path / "profile.schema.json").read_text() == printed("profile").stdout
    assert len([*tmp_path.iterdir()]) == len(DOCUMENTS)
    assert "use profile, smoke" in printed("windgram", exit_code=2).stderr


@needs_reference_data
@pytest.mark.parametrize("version", [1, 2])
def test_a_real_profile_fits_its_own_version_and_not_the_other(version):
    paths = [*ORACLE.glob(f"v{version}/pairs/*.profile.json")]
    paths += [*ORACLE.glob(f"{SAMPLE}/sites/*.json")] * (version == 2)
    assert len(paths) >= 5
    for path in paths:
        document = json.loads(path.read_text())
        ours("profile", version).validate(document)
        assert not ours("profile", 3 - version).is_valid(document | {"schemaVersion": 3 - version})


@needs_reference_data
def test_a_real_history_index_fits_and_one_without_offsets_does_not():
    index = oracle(f"{SAMPLE}/history/test-hill/2026-08.index.json")
    ours("history-index", 2).validate(index)
    assert not ours("history-index", 2).is_valid(index | {"members": [{"lines": 1}]})


def example(name, version):
    """A real document where there is one."""
    if name == "ensemble":
        hour = oracle("ensemble-cases.json")["cases"][0][f"v{version}"]
        nobody = {"members": 0} | dict.fromkeys(("p10", "p25", "p50", "p75", "p90"))
        hour["derived"]["usableLiftTopM"] = nobody
        return profile(version=version) | {"hours": [hour | {"levels": []}]}
    if name == "observation":
        span = dict.fromkeys(("firstObservedAt", "lastObservedAt", "generatedAt"), text(FIRST_RUN))
        head = {"schemaVersion": 1, "model": "goes", "quantity": "aot", "observed": span}
        return head | {"site": place("hill"), "observations": [observation(0) | {"quality": 1}]}
    if name == "site-context":
        context = oracle("data-sample/site-context.json")
        entry = context["sites"]["test-hill"]
        entry |= {"point": {"latitude": 49, "longitude": -117}} if version == 2 else {}
        return context | {"schemaVersion": version + 1, "sites": {"test-hill": entry}}
    paths = {
        "profile": f"v{version}/pairs/smoke-over-thermals.profile.json",
        "manifest": f"{SAMPLE}/manifest.json",
        "models": f"v{version}/models.json",
    }
    return smoke() if name == "smoke" else oracle(paths.get(name, f"data-sample/{name}.json"))


def shortened(node):
    if isinstance(node, dict):
        return {key: shortened(value) for key, value in node.items()}
    return [shortened(node[0])] if isinstance(node, list) and node else node


def paths_in(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key)
            # Every percentile block has the one definition.
            if not (path[-1:] == ("surface",) and isinstance(node[key], dict)):
                yield from paths_in(node[key], (*path, key))


def spoilt(document, path, value):
    node = changed = copy.deepcopy(document)
    for key in path[:-1]:
        node = node[key]
    if value is GONE:
        del node[path[-1]]
    else:
        node[path[-1]] = value
    return changed


@needs_reference_data
@pytest.mark.parametrize("version", [pytest.param(1, marks=pytest.mark.exhaustive), 2])
@pytest.mark.parametrize("name", [*sorted({*DOCUMENTS} - {"history-index"}), "ensemble"])
def test_any_one_change_is_judged_as_the_reference_tools_schema_judges_it(name, version):
    kind = "profile" if name == "ensemble" else name
    theirs, mine = (
        Draft202012Validator(oracle(f"v{version}/{kind}.schema.json")),
        ours(kind, version),
    )
    document = shortened(example(name, version))
    theirs.validate(document)
    mine.validate(document)
    disputed = [
        (path, value)
        for path in paths_in(document)
        for value in WRONG_VALUES
        if theirs.is_valid(changed := spoilt(document, path, value)) != mine.is_valid(changed)
    ]
    assert disputed == []


@pytest.mark.parametrize("version", [1, 2])
def test_every_file_that_a_build_writes_fits(tmp_path, monkeypatch, short_pauses, version):
    monkeypatch.chdir(tmp_path)
    kinds = {"gfs": "profile", "reps": "profile", "raqdps": "smoke", "goes18-aod": "observation"}
    others = [word for model in [*kinds][1:] for word in ("--model", model)]
    with Server(usual_stand_in().resolve) as server:
        rig = Rig(server, tmp_path)
        rig.build("gfs", *others, "--contract", version, steps=1, run=RUN - timedelta(hours=12))
    seen = set()
    for path in rig.tree.rglob("[!.]*.json"):
        kind = "history-index" if path.name.endswith(".index.json") else path.stem
        if path.parent.name == "sites":
            kind = kinds[path.parent.parent.name]
        ours(kind, version).validate(json.loads(path.read_text()))
        seen.add(kind)
    assert seen >= {*kinds.values(), "manifest", "models", "sites"}
