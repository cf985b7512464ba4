"""Real provider files and reference answers, which are read in place and never committed."""

import json
import os
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(os.environ.get("SONDECAST_REFERENCE_DATA", Path(__file__).parents[2] / "shared"))
CORPUS = ROOT / "corpus"
ORACLE = ROOT / "oracle"

needs_reference_data = pytest.mark.skipif(
    not CORPUS.is_dir(),
    reason="no reference data: set SONDECAST_REFERENCE_DATA to the folder with corpus/ and oracle/",
)


def oracle(name):
    return json.loads((ORACLE / name).read_text())


def validate(document, version, kind):
    jsonschema.Draft202012Validator(oracle(f"v{version}/{kind}.schema.json")).validate(document)
