"""The published tree: what it holds now, changing it safely, and uploading it."""

from sondecast.publish.change import Change
from sondecast.publish.published import DatasetError, Published, manifest_name, site_name
from sondecast.publish.tree import Tree

__all__ = ["Change", "DatasetError", "Published", "Tree", "manifest_name", "site_name"]
