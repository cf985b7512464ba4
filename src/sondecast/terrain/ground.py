"""A path's profile, with where it came from. It loads no GDAL."""

from dataclasses import dataclass

from sondecast.physics.path import TerrainProfile

SHORTEST_KM, LONGEST_KM = 0.05, 3000.0


@dataclass(frozen=True)
class Ground:
    profile: TerrainProfile
    sources: tuple[str, ...]
    """Names of data sets and files, without their folders."""
    credits: tuple[str, ...] = ()
    """What a licence asks to be shown with the profile."""
    notes: tuple[str, ...] = ()
    """Sentences on what had to be assumed."""
    untiled_km: float = 0.0
    """Taken as sea because no tile exists. If this is the whole path, suspect the mirror."""
    synthetic: bool = False

    @property
    def footnotes(self) -> list[str]:
        """For a drawing, which may be passed on without its page."""
        return ["; ".join([f"Ground: {', '.join(self.sources)}", *self.credits]) + ".", *self.notes]
