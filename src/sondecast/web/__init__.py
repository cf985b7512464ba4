"""The web app and its API. It only reads, apart from the cache of elevation tiles for paths.

A part of the app is a ``backend.Section``: its pages, its routes, and its files for the static
export. Listing it in ``app.SECTIONS`` serves it, exports it and puts it in the navigation.

- ``pages`` wraps a ``Page``'s body, ``static/NAME/body.html``, in the head, navigation, settings
  and banner that all pages share, and loads ``static/NAME/main.js`` and ``static/NAME/page.css``.
- Routes take a ``backend.Served`` argument for the tree and the settings, and answer through
  ``responses``. An ``InputError`` becomes a 400, and ``responses.refusal`` names a parameter.
- The Content-Security-Policy allows no inline script or style attribute, and no other host but
  the operator's tiles. Set styles through ``element.style``.
- Every address is relative, so that the export works from any folder: ``address("data/...")``
  for the site's files, ``new URL("./file", import.meta.url)`` for those under ``static/``.

Scripts are plain ES modules. ``static/shared/`` has ``links.js`` (addresses, whether there is a
server, state in the URL), ``preferences.js``, ``format.js`` (units and times), ``dom.js``,
``loading.js`` (fetching, and its states), ``events.js`` (live updates and the clock),
``tokens.css`` and ``parts.css``. Their pure functions are tested in ``tests/web/scripts/``.
"""
