"""The published tree: what it holds now, changing it safely, and uploading it."""
