"""Satellite measurements at points, read from only the chunks of a granule that hold them."""
