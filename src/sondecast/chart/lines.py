"""The lines that a pilot looks for first: top of lift, cloud base and the boundary layer."""

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.curves import monotone_controls, resampled, smoothed
from sondecast.chart.marks import Pen, px
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.columns import Floats
from sondecast.day.forecast import Flags, Forecast, Heights

_BAND_OPACITY = 0.15
# Each is drawn from the point that it marks.
_CUMULUS = "m-7-1.5a3 3 0 0 1 .6-5.9 4.3 4.3 0 0 1 8.2-1.4 3 3 0 0 1 4.2 2 2.7 2.7 0 0 1 .6 5.3z"
_UP_ARROW = "m-4-2 4-7 4 7z"
_DIAMOND = "m-4.5 0 4.5-4.5 4.5 4.5-4.5 4.5z"
_LEAST_PIN_PX = 4


class Lines:
    def __init__(self, forecast: Forecast, sheet: Sheet, scale: HeightScale) -> None:
        self._forecast, self._sheet, self._scale = forecast, sheet, scale
        self._base = _smoothed(forecast.cloud_base, forecast.elapsed_s)
        # Smoothing must not lift a climb into cloud, whether as published or as drawn.
        lift = _smoothed(forecast.lift, forecast.elapsed_s)
        self._lift = lift.under(forecast.cloud_base).under(self._base)

    def draw(self) -> None:
        forecast, theme = self._forecast, self._sheet.theme
        layer, own_m = forecast.boundary_layer, forecast.model_layer_top_m
        self._band("boundary-layer", layer, theme.boundary_layer)
        self._band("cloud-base", self._base, theme.cloud)
        if forecast.lift_is_published:
            self._band("lift", self._lift, theme.lift)
        own_pen = Pen(theme.model_layer, 1.1, "7 3 1 3")
        self._line("model-layer", "Model’s mixing top", own_m, own_pen, rank=5)
        layer_pen = Pen(theme.boundary_layer, 1.6, "5 4")
        self._line("boundary-layer", "Boundary layer", layer.p50_m, layer_pen, rank=3)
        base_pen = Pen(theme.ink, 2.6, "0.1 5")
        self._line("cloud-base", "Cloud base", self._base.p50_m, base_pen, rank=1)
        lift_pen = Pen(theme.lift, 3.4)
        self._line("lift", "Top of lift", self._lift.p50_m, lift_pen, rank=0, under=self._base)

    def draw_symbols(self) -> None:
        forecast, theme = self._forecast, self._sheet.theme
        cumulus = forecast.lift_reaches_cloud & ~forecast.lift_is_doubtful
        cumulus &= ~forecast.cloud_is_on_the_ground
        outline, lift_outline = Pen(theme.ink, 1), Pen(theme.lift, 1.6)
        self._symbols("cumulus", "Cumulus", _CUMULUS, outline, self._base.p50_m, cumulus, rank=2)
        self._symbols(
            "at-least",
            "At least this high",
            _UP_ARROW,
            Pen(theme.boundary_layer, 1.4),
            forecast.boundary_layer.p50_m,
            forecast.layer_is_cut_off,
            rank=3,
        )
        doubtful = forecast.lift_is_doubtful
        label = "Lift in few members"
        self._symbols("few-members", label, _DIAMOND, lift_outline, self._lift.p50_m, doubtful, 0)
        self._peak()

    def _peak(self) -> None:
        """Smoothing shaves the best hour, so a pin shows the height that the headline gives."""
        sheet, step = self._sheet, self._forecast.best_step
        if step is None:
            return
        x, drawn_y = sheet.step_x[step], self._scale.y(self._lift.p50_m[step])
        y = self._scale.y(self._forecast.lift.p50_m[step])
        if drawn_y - y < _LEAST_PIN_PX:
            return

        def pin(x: float, head_y: float, foot_y: float) -> svg.Element:
            data = f"M{px(x)} {px(foot_y)}V{px(head_y)}{marks.circle(x, head_y, 2.5)}"
            return marks.path(data, Pen(sheet.theme.lift, 1.2), fill=sheet.theme.lift)

        sheet.draw("peak", [pin(x, y, drawn_y)])
        sheet.reserve(x, (y + drawn_y) / 2, 4, (drawn_y - y) / 2 + 4)
        sheet.explain("Peak, unsmoothed", pin(0, -4, 6), rank=2)

    def _line(
        self,
        name: str,
        label: str,
        heights_m: Floats,
        pen: Pen,
        *,
        rank: int,
        under: Heights | None = None,
    ) -> None:
        sheet, y = self._sheet, self._scale.y(heights_m)
        data = ""
        for run in self._forecast.runs(np.isfinite(y)):
            x, controls = self._controls(y, run)
            if under is not None and len(y[run]) > 1:
                # Two curves cannot cross if their control points do not.
                controls = np.fmax(controls, self._controls_within(under.p50_m, run))
            data += "M" + _bezier(x, controls)
            along = np.arange(x[0], x[-1], 6)
            ends_y = np.append(controls[0], controls[3, -1])
            for at_x, at_y in zip(along, resampled(x, ends_y[:, None], along)[:, 0], strict=True):
                sheet.reserve(at_x, at_y, 3, pen.width_px)
        if not data:
            return
        casing = [marks.path(data, Pen(sheet.theme.paper, 6, opacity=0.7))] if under else []
        sheet.draw(name, [*casing, marks.path(data, pen)])
        sheet.explain(label, marks.path(marks.level_line(-10, 11, 0), pen), rank=rank)

    def _band(self, name: str, heights: Heights, colour: str) -> None:
        if not (heights.p75_m > heights.p25_m).any():
            return
        data = ""
        for run in self._forecast.runs(np.isfinite(heights.p75_m - heights.p25_m)):
            x, upper = self._controls(self._scale.y(heights.p75_m), run)
            _, lower = self._controls(self._scale.y(heights.p25_m), run)
            data += f"M{_bezier(x, upper)}L{_bezier(x[::-1], lower[::-1, ::-1])}z"
        self._sheet.draw(f"{name}-band", [marks.path(data, fill=colour, opacity=_BAND_OPACITY)])
        sample = marks.box(-12, -6, 24, 12, colour, opacity=_BAND_OPACITY)
        self._sheet.explain("Members 25–75 %", sample, rank=4)

    def _controls(self, y: Floats, run: slice) -> tuple[Floats, Floats]:
        """A run's abscissae and Bézier ordinates. A lone step becomes a short level stroke."""
        x, y = self._sheet.step_x[run], y[run]
        if len(x) == 1:
            reach = 0.4 * self._sheet.column_px
            x, y = x + np.array([-reach, reach]), np.repeat(y, 2)
        return x, monotone_controls(x, y)

    def _controls_within(self, heights_m: Floats, part: slice) -> Floats:
        """Another line's ordinates over ``part``, exactly as that line is drawn."""
        y = self._scale.y(heights_m)
        controls = np.full((4, len(y) - 1), np.nan)
        for run in self._forecast.runs(np.isfinite(y)):
            if len(y[run]) > 1:
                controls[:, run.start : run.stop - 1] = self._controls(y, run)[1]
        return controls[:, part.start : part.stop - 1]

    def _symbols(
        self, name: str, label: str, shape: str, pen: Pen, at_m: Floats, where: Flags, rank: int
    ) -> None:
        sheet = self._sheet
        where = where & np.isfinite(at_m)
        symbols: list[svg.Element] = []
        rise = 5 if shape in (_CUMULUS, _UP_ARROW) else 0
        for x, y in zip(sheet.step_x[where], self._scale.y(at_m[where]), strict=True):
            symbols.append(marks.path(f"M{px(x)} {px(y)}{shape}", pen, fill=sheet.theme.paper))
            sheet.reserve(x, y - rise, 8, 6)
        if symbols:
            sheet.draw(name, symbols)
            sheet.explain(label, marks.path(f"M0 {rise}{shape}", pen), rank=rank)


def _bezier(x: Floats, controls: Floats) -> str:
    data = f"{px(x[0])} {px(controls[0, 0])}"
    for x0, x1, (_, b, c, d) in zip(x[:-1], x[1:], controls.T, strict=True):
        third = (x1 - x0) / 3
        data += f"C{px(x0 + third)} {px(b)} {px(x1 - third)} {px(c)} {px(x1)} {px(d)}"
    return data


def _smoothed(heights: Heights, elapsed_s: Floats) -> Heights:
    quartiles_m = (heights.p25_m, heights.p50_m, heights.p75_m)
    return Heights(*(smoothed(heights_m, elapsed_s) for heights_m in quartiles_m))
