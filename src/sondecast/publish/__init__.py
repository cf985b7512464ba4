"""The published tree: what it holds now, and replacing a model's run in it."""

from sondecast.publish.tree import Tree

__all__ = ["Tree"]
