"""Teaching days: made-up weather from short recipes, through the production derivation."""

from sondecast.soaring.scenarios.catalogue import find, registry
from sondecast.soaring.scenarios.recipe import Scenario, read_recipe
from sondecast.soaring.scenarios.weather import broken_expectations, profile_bytes

__all__ = ["Scenario", "broken_expectations", "find", "profile_bytes", "read_recipe", "registry"]
