// Axes for the pages' own small charts.

export function scale([low, high], [from, to]) {
  return (value) => from + ((value - low) / (high - low || 1)) * (to - from);
}

/** About `count` round values in the unit that is shown, as `[SI value, shown value]` pairs. */
export function ticks([low, high], count, unit = { convert: (v) => v, toSi: (v) => v }) {
  const [first, last] = [unit.convert(low), unit.convert(high)];
  const rough = (last - first) / count || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const found = [];
  for (let n = Math.ceil(first / step); n * step <= last; n++) {
    found.push([unit.toSi(n * step), Number((n * step).toPrecision(12))]);
  }
  return found;
}

/** Path data through `[x, y]` points. A null lifts the pen, and a lone point is a dot. */
export function polyline(points) {
  const part = (point, n) =>
    point && `${points[n - 1] ? "L" : "M"}${point.map((v) => v.toFixed(1))}h0`;
  return points.map(part).filter(Boolean).join("");
}
