// A canvas over the part of the map in view, painted again whenever the map comes to rest.

const MARGIN = 0.2; // Of the view on each side, so that a short drag shows no blank edge.

/** Web Mercator, from 0 to 1 across the world and down it. */
export const worldX = (lon) => (lon + 180) / 360;
export const worldY = (lat) => 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);

/** Calls `paint(context, view)`, in CSS pixels. Returns a function that paints again. */
export function addCanvasLayer(map, paneName, zIndex, paint) {
  const pane = map.createPane(paneName);
  Object.assign(pane.style, { zIndex, pointerEvents: "none" });
  const canvas = document.createElement("canvas");
  // Leaflet moves and scales any element for us, as if it were an image.
  const overlay = L.svgOverlay(canvas, map.getBounds(), { pane: paneName }).addTo(map);

  function repaint() {
    const inView = map.getPixelBounds();
    const margin = inView.getSize().multiplyBy(MARGIN).round();
    const [corner, farCorner] = [inView.min.subtract(margin), inView.max.add(margin)];
    const { x: width, y: height } = farCorner.subtract(corner);
    const bounds = L.latLngBounds(map.unproject(corner), map.unproject(farCorner));
    const sharpness = Math.min(devicePixelRatio, 2);
    Object.assign(canvas, { width: width * sharpness, height: height * sharpness });
    overlay.setBounds(bounds);
    const context = canvas.getContext("2d");
    context.scale(sharpness, sharpness);
    const style = getComputedStyle(map.getContainer());
    const worldPx = 256 * 2 ** map.getZoom();
    const labels = [];
    paint(context, {
      /** Takes a box for a label, unless an earlier one is in the way. */
      claim(x, y, across, down) {
        const isInTheWay = (it) =>
          x < it.x + it.across && it.x < x + across && y < it.y + it.down && it.y < y + down;
        return !labels.some(isInTheWay) && labels.push({ x, y, across, down }) > 0;
      },
      width,
      height,
      bounds,
      corner,
      worldPx,
      zoom: map.getZoom(),
      x: (lon) => worldX(lon) * worldPx - corner.x,
      y: (lat) => worldY(lat) * worldPx - corner.y,
      colour: (name) => style.getPropertyValue(`--map-${name}`),
      font: (weightAndSize) => `${weightAndSize} ${style.fontFamily}`,
    });
  }

  map.on("moveend", repaint);
  return repaint;
}

export function writeWithHalo(context, view, text, x, y, colour) {
  Object.assign(context, { lineWidth: 3, lineJoin: "round", strokeStyle: view.colour("halo") });
  context.strokeText(text, x, y);
  context.fillStyle = view.colour(colour);
  context.fillText(text, x, y);
}
