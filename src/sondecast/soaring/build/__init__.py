"""Builds: from a model's run, or a satellite's granules, to published documents."""
