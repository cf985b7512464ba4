"""The launch board, the launches' pages and the guide."""

from sondecast.language import marked
from sondecast.web.backend import Page, Section
from sondecast.web.soaring.export import export_soaring, soaring_basis
from sondecast.web.soaring.routes import router

_SHARED_STYLES = ("soaring/parts.css",)
DAY_STYLES = (*_SHARED_STYLES, "launch/parts.css")
_BOARD = Page(
    name="board", path="", title=marked("Launches"), tab=marked("Launches"), styles=_SHARED_STYLES
)
_LAUNCH = Page(name="launch", path="launch/", title=marked("Launch"), styles=DAY_STYLES)
_GUIDE = Page(
    name="guide", path="guide/", title=marked("Guide"), tab=marked("Guide"), styles=_SHARED_STYLES
)

SECTION = Section(
    pages=(_BOARD, _LAUNCH),
    router=router,
    export=export_soaring,
    export_basis=soaring_basis,
)
GUIDE_SECTION = Section(pages=(_GUIDE,))
