"""A package, so that the browser and its event loop end before another folder's tests run."""
