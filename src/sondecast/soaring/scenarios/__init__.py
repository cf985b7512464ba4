"""Teaching days: made-up weather from short recipes, through the production derivation."""

from sondecast.soaring.scenarios.catalogue import find, registry
from sondecast.soaring.scenarios.derivation import broken_expectations, profile_bytes
from sondecast.soaring.scenarios.recipe import Scenario, read_recipe

__all__ = ["Scenario", "broken_expectations", "find", "profile_bytes", "read_recipe", "registry"]
