"""Soaring forecasts: building their documents, finding what a day holds, and teaching days."""
