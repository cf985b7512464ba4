"""Draw the lines that a pilot looks for first: top of lift, cloud base and the boundary layer."""

from itertools import pairwise

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.curves import monotone_controls, resampled, smoothed
from sondecast.chart.marks import Pen, px
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.columns import Floats
from sondecast.day.forecast import DayForecast, Heights
from sondecast.day.wording import Words
from sondecast.language import marked

_BAND_OPACITY = 0.2
# Each is drawn from the point that it marks.
_CUMULUS = "m-7-1a3 3 0 0 1 .6-5.9 4.3 4.3 0 0 1 8.2-1.4 3 3 0 0 1 4.2 2 2.7 2.7 0 0 1 .6 5.3z"
_UP_ARROW = "m-4-2 4-7 4 7z"
_SYMBOL_RISE_PX = 5
_LEAST_PIN_PX = 4


class Lines:
    """Draws the smoothed lines, then their symbols, then the peak's label, as separate steps."""

    def __init__(self, forecast: DayForecast, sheet: Sheet, scale: HeightScale) -> None:
        self._forecast, self._sheet, self._scale = forecast, sheet, scale
        self._base = sheet.once(Lines, lambda: _smoothed(forecast.cloud_base, forecast.elapsed_s))
        lift = _smoothed(_from_ground(forecast), forecast.elapsed_s)
        # Smoothing must not pull a climb down from its cloud,
        touching_m = np.where(forecast.lift_reaches_cloud, forecast.lift.p50_m, lift.p50_m)
        lift = Heights(np.fmin(lift.p25_m, touching_m), touching_m, np.fmax(lift.p75_m, touching_m))
        # nor raise one out of the boundary layer, or into cloud as published or as drawn.
        self._lift = (
            lift.under(forecast.boundary_layer).under(forecast.cloud_base).under(self._base)
        )
        self._pinned = False
        if (step := forecast.best_step) is not None:
            shaved_px = scale.y(self._lift.p50_m[step]) - scale.y(forecast.lift.p50_m[step])
            self._pinned = shaved_px >= _LEAST_PIN_PX

    def draw(self) -> None:
        """Draw an ensemble's bands, and the lines over them."""
        forecast, theme = self._forecast, self._sheet.theme
        layer, own_m = forecast.boundary_layer, forecast.model_layer_top_m
        # One filled band only: two that overlap make a third colour, which means nothing.
        if forecast.lift_is_published and _has_spread(_from_ground(forecast)):
            self._band("lift", marked("Lift 25–75 %"), self._lift, theme.lift, filled=True)
        else:
            label = marked("Layer 25–75 %")
            self._band("boundary-layer", label, layer, theme.boundary_layer, filled=True)
        self._band("cloud-base", marked("Cloud base 25–75 %"), self._base, theme.ink, filled=False)
        own_pen = Pen(theme.model_layer, 1.1, "7 3 1 3")
        self._line("model-layer", marked("Model’s mixing top"), own_m, own_pen, rank=5)
        layer_pen = Pen(theme.boundary_layer, 1.6, "5 4")
        self._line("boundary-layer", marked("Boundary layer"), layer.p50_m, layer_pen, rank=3)
        base_pen = Pen(theme.ink, 2.6, "0.1 5")
        self._line("cloud-base", marked("Cloud base"), self._base.p50_m, base_pen, rank=1)
        lift_pen = Pen(theme.lift, 3.4)
        label, ceilings = marked("Top of lift"), (self._base, layer)
        self._line("lift", label, self._lift.p50_m, lift_pen, rank=0, under=ceilings)

    def draw_symbols(self) -> None:
        """Mark cumulus, tops that are only lower bounds, and the unsmoothed peak."""
        forecast, theme = self._forecast, self._sheet.theme
        cumulus = forecast.lift_reaches_cloud & ~forecast.cloud_is_on_the_ground
        if self._pinned:
            cumulus[forecast.best_step] = False  # The pin stands there.
        cumulus_m = np.where(cumulus, self._lift.p50_m, np.nan)
        pen, label = Pen(theme.ink), marked("Cumulus")
        self._symbols("cumulus", label, _CUMULUS, pen, theme.cumulus, cumulus_m, rank=2)
        cut_off_m = np.where(forecast.layer_is_cut_off, forecast.boundary_layer.p50_m, np.nan)
        pen, label = Pen(theme.boundary_layer, 1.4), marked("At least this high")
        self._symbols("at-least", label, _UP_ARROW, pen, theme.paper, cut_off_m, rank=3)
        self._peak()

    def label_peak(self, sheet: Sheet) -> None:
        """Write the highest top of lift beside it, on a sheet that these lines were laid on."""
        step = self._forecast.best_step
        if step is None or self._forecast.cloud_is_on_the_ground[step]:
            return
        top_m = float(self._forecast.lift.p50_m[step])
        x, y = sheet.step_x[step], self._scale.y(top_m)
        inside = (self._scale.top + 8, self._scale.y(self._forecast.ground_m) - 8)
        over_cumulus = self._forecast.lift_reaches_cloud[step] and not self._pinned
        rises = (-20, -24) if over_cumulus else (-13, -20, -24)
        places = [
            (x + dx, min(max(y + dy, inside[0]), inside[1])) for dy in rises for dx in (0, -12, 12)
        ]
        if y - 24 < inside[0]:
            places.append((x, y + 14))
        words = Words(sheet.options.units).height(top_m)
        if self._forecast.lift_is_lower_bound[step]:
            words += "+"
        sheet.draw("peak-label", sheet.label(words, sheet.theme.lift, np.array(places), bold=True))

    def _peak(self) -> None:
        """Draw a pin at the headline's height, where smoothing has lowered the best hour."""
        sheet, step = self._sheet, self._forecast.best_step
        if step is None or not self._pinned:
            return
        x, drawn_y = sheet.step_x[step], self._scale.y(self._lift.p50_m[step])
        y = self._scale.y(self._forecast.lift.p50_m[step])

        def pin(x: float, head_y: float, foot_y: float) -> svg.Element:
            data = f"M{px(x)} {px(foot_y)}V{px(head_y)}{marks.circle(x, head_y, 2.5)}"
            return marks.path(data, Pen(sheet.theme.lift, 1.2), fill=sheet.theme.lift)

        sheet.draw("peak", [pin(x, y, drawn_y)])
        sheet.cover(x, (y + drawn_y) / 2, 4, (drawn_y - y) / 2 + 4)
        sheet.explain(marked("Peak, unsmoothed"), pin(0, -4, 6), rank=2)

    def _line(
        self,
        name: str,
        label: str,
        heights_m: Floats,
        pen: Pen,
        *,
        rank: int,
        under: tuple[Heights, ...] = (),
    ) -> None:
        # All but the top of lift are the same for every craft.
        self._sheet.add_layer(
            (name, self._scale, heights_m.tobytes()),
            lambda sheet: self._draw_line(sheet, name, label, heights_m, pen, rank, under),
        )

    def _draw_line(
        self,
        sheet: Sheet,
        name: str,
        label: str,
        heights_m: Floats,
        pen: Pen,
        rank: int,
        under: tuple[Heights, ...],
    ) -> None:
        data, y = "", self._scale.y(heights_m)
        for run in self._forecast.runs(np.isfinite(y)):
            x, controls = self._controls(y, run)
            for ceiling in under if len(y[run]) > 1 else ():
                # Two curves cannot cross if their control points do not.
                controls = np.fmax(controls, self._controls_within(ceiling.p50_m, run))
            data += "M" + _bezier(x, controls)
            along = np.linspace(x[0], x[-1], int((x[-1] - x[0]) / 4) + 2)
            ends_y = np.append(controls[0], controls[3, -1])
            at_y = resampled(x, ends_y[:, None], along)[:, 0]
            middles = (along[:-1] + along[1:]) / 2, (at_y[:-1] + at_y[1:]) / 2
            sheet.reserve_each(*middles, 2, abs(at_y[1:] - at_y[:-1]) / 2 + pen.width_px / 2)
        if not data:
            return
        casing = [marks.path(data, Pen(sheet.theme.paper, 6, opacity=0.7))] if under else []
        sheet.draw(name, [*casing, marks.path(data, pen)])
        sheet.explain(label, marks.path(marks.level_line(-10, 11, 0), pen), rank=rank)

    def _band(self, name: str, label: str, heights: Heights, colour: str, *, filled: bool) -> None:
        """Draw the middle half of the members, as a wash or between two fine dotted lines."""
        if not _has_spread(heights):
            return
        data = ""
        for run in self._forecast.runs(np.isfinite(heights.p75_m - heights.p25_m)):
            x, upper = self._controls(self._scale.y(heights.p75_m), run)
            _, lower = self._controls(self._scale.y(heights.p25_m), run)
            back = _bezier(x[::-1], lower[::-1, ::-1])
            data += f"M{_bezier(x, upper)}" + (f"L{back}z" if filled else f"M{back}")
        if filled:
            band = marks.path(data, fill=colour, opacity=_BAND_OPACITY)
            sample = marks.box(-11, -6, 22, 12, colour, opacity=_BAND_OPACITY)
        else:
            pen = Pen(colour, 1.2, "0.1 3")
            band, sample = marks.path(data, pen), marks.path("M-10-4H11M-10 4H11", pen)
        self._sheet.draw(f"{name}-band", [band])
        self._sheet.explain(label, sample, rank=4)

    def _controls(self, y: Floats, run: slice) -> tuple[Floats, Floats]:
        """Return a run's abscissae and Bézier ordinates. A lone step becomes a short stroke."""
        x, y = self._sheet.step_x[run], y[run]
        if len(x) == 1:
            reach = 0.4 * self._sheet.column_px
            x, y = x + np.array([-reach, reach]), np.repeat(y, 2)
        return x, self._sheet.once((x.tobytes(), y.tobytes()), lambda: monotone_controls(x, y))

    def _controls_within(self, heights_m: Floats, part: slice) -> Floats:
        """Return another line's ordinates over ``part``, exactly as that line is drawn."""
        y = self._scale.y(heights_m)
        controls = np.full((4, len(y) - 1), np.nan)
        for run in self._forecast.runs(np.isfinite(y)):
            if len(y[run]) > 1:
                controls[:, run.start : run.stop - 1] = self._controls(y, run)[1]
        return controls[:, part.start : part.stop - 1]

    def _symbols(
        self, name: str, label: str, shape: str, pen: Pen, fill: str, at_m: Floats, rank: int
    ) -> None:
        sheet, where = self._sheet, np.isfinite(at_m)
        symbols: list[svg.Element] = []
        for x, y in zip(sheet.step_x[where], self._scale.y(at_m[where]), strict=True):
            symbols.append(marks.path(f"M{px(x)} {px(y)}{shape}", pen, fill=fill))
            sheet.cover(x, y - _SYMBOL_RISE_PX, 8, 5)
        if symbols:
            sheet.draw(name, symbols)
            sample = marks.path(f"M0 {_SYMBOL_RISE_PX}{shape}", pen, fill=fill)
            sheet.explain(label, sample, rank=rank)


def _bezier(x: Floats, controls: Floats) -> str:
    data = f"{px(x[0])} {px(controls[0, 0])}"
    for (x0, x1), (_, b, c, d) in zip(pairwise(x.tolist()), controls.T.tolist(), strict=True):
        third = (x1 - x0) / 3
        data += f"C{px(x0 + third)} {px(b)} {px(x1 - third)} {px(c)} {px(x1)} {px(d)}"
    return data


def _from_ground(forecast: DayForecast) -> Heights:
    """Return the lift, with its band down to the ground where only stronger members have any."""
    lift = forecast.lift
    lacks_p25 = np.isnan(lift.p25_m) & np.isfinite(lift.p75_m)
    return lift._replace(p25_m=np.where(lacks_p25, forecast.ground_m, lift.p25_m))


def _has_spread(heights: Heights) -> bool:
    return bool((heights.p75_m > heights.p25_m).any())


def _smoothed(heights: Heights, elapsed_s: Floats) -> Heights:
    return Heights(*smoothed(np.array(heights), elapsed_s))
