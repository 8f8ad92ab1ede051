// Drawing tools that the map, the surface and the chart share. A line is { xs, ys }, in pixels.
import { element } from "./dom.js";

export const DASHES = [[], [9, 5], [10, 4, 2, 4], [2, 4]];
const FONT_SIZE = 16; // A sheet's pixels grow with the page's type, so that a slide scales whole.

// A canvas with a cached backdrop, since only the paths change during most drags.
export class Sheet {
  canvas = element("canvas", { role: "img" });
  #backdrop = element("canvas");
  #drawnFor = [];
  #measured = "";

  constructor(className) {
    this.box = element("div", { className }, this.canvas);
  }

  // Returns whether anything has changed.
  measure({ color, fontSize, fontFamily }) {
    const unit = parseFloat(fontSize) / FONT_SIZE;
    const onScreen = this.box.getBoundingClientRect();
    [this.width, this.height] = [this.box.clientWidth / unit, this.box.clientHeight / unit];
    this.dots = [onScreen.width, onScreen.height].map((side) => Math.round(side * devicePixelRatio));
    Object.assign(this, {
      ink: color,
      font: `${FONT_SIZE}px ${fontFamily}`,
      isDark: color.match(/[\d.]+/)?.[0] > 128,
    });
    const before = this.#measured;
    this.#measured = String([this.width, this.height, this.dots, this.ink, this.font]);
    return this.#measured !== before;
  }

  widest(texts) {
    const pen = Object.assign(this.canvas.getContext("2d"), { font: this.font });
    return Math.max(0, ...texts.map((text) => pen.measureText(text).width));
  }

  begin(dependsOn, drawBackdrop) {
    const key = [this.#measured, ...dependsOn];
    if (key.length !== this.#drawnFor.length || key.some((part, i) => part !== this.#drawnFor[i])) {
      this.#drawnFor = key;
      drawBackdrop(this.clear(this.#backdrop));
    }
    const pen = this.clear();
    pen.drawImage(this.#backdrop, 0, 0, this.width, this.height);
    return pen;
  }

  clear(canvas = this.canvas) {
    const [across, down] = this.dots.map((side) => side || 1);
    if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(across / this.width, down / this.height);
    const paper = this.isDark ? "#111c" : "#fffc";
    return Object.assign(pen, {
      font: this.font,
      fillStyle: this.ink,
      strokeStyle: this.ink,
      lineJoin: "bevel",
      paper,
    });
  }
}

export function scale([from, to], [first, last]) {
  const factor = (last - first) / (to - from);
  // Far enough to be out of sight, and near enough to keep its direction in a float32.
  const forward = (value) => Math.max(-1e30, Math.min(1e30, first + (value - from) * factor));
  const invert = (pixel) => from + (pixel - first) / factor;
  return Object.assign(forward, { factor, invert, holds: (value) => from <= value && value <= to });
}

export function roundTicks([low, high], most, smallest = 0) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = Math.max(smallest, [1, 2, 5, 10].find((m) => (high - low) / (m * power) <= most) * power);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

export function number(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7);
  const rounded = Number(value.toPrecision(digits));
  return (isPlain ? String(rounded) : rounded.toExponential()).replaceAll("-", "−").replace("+", "");
}

export function write(pen, text, x, y, textAlign = "center", maxWidth = undefined) {
  Object.assign(pen, { textAlign, textBaseline: "middle" }).fillText(text, x, y, maxWidth);
}

// Text that stays legible on top of lines.
export function label(pen, text, x, y, textAlign = "center") {
  pen.save();
  Object.assign(pen, { textAlign, textBaseline: "middle", strokeStyle: pen.paper, lineJoin: "round" });
  pen.lineWidth = 4;
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
  pen.restore();
}

export function segment(pen, x0, y0, x1, y1) {
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
}

// A ruler is { name, ticks }, and a tick is [value, text]. `places` turn values into pixels.
export function axes(pen, box, rulers, places, gridAlpha = 0) {
  const { left, right, top, bottom } = box;
  const [xTicks, yTicks] = rulers.map(({ ticks }, i) =>
    ticks.map(([value, text]) => [places[i](value), text]),
  );
  let taken = -Infinity;
  for (const [x, text] of xTicks) {
    const half = pen.measureText(text).width / 2;
    if (x - half < taken + 6) continue;
    write(pen, text, x, bottom + 14);
    taken = x + half;
  }
  const yNames = yTicks.filter(([y], i) => !i || Math.abs(y - yTicks[i - 1][0]) > 14);
  for (const [y, text] of yNames) write(pen, text, left - 6, y, "right");
  const indent = Math.max(0, ...yNames.map(([, text]) => pen.measureText(text).width));
  write(pen, rulers[0].name, (left + right) / 2, bottom + 33, "center", right);
  pen.save();
  pen.rotate(-Math.PI / 2);
  write(pen, rulers[1].name, -(top + bottom) / 2, left - indent - 20, "center", top + bottom);
  pen.restore();
  pen.lineWidth = 1;
  pen.globalAlpha = 0.6;
  pen.strokeRect(left, top, right - left, bottom - top);
  for (const [x] of xTicks) segment(pen, x, bottom, x, bottom + 4);
  for (const [y] of yTicks) segment(pen, left - 4, y, left, y);
  pen.globalAlpha = gridAlpha;
  for (const [y] of yTicks) segment(pen, left, y, right, y);
  pen.globalAlpha = 1;
}

// Adds a regular polygon to the current path.
export function marker(pen, x, y, [corners, degrees], size) {
  const radius = corners > 5 ? size : 1.35 * size;
  for (let i = 0; i <= corners; i++) {
    const angle = 2 * Math.PI * (i / corners + degrees / 360);
    pen[i ? "lineTo" : "moveTo"](x - radius * Math.sin(angle), y - radius * Math.cos(angle));
  }
}

export function arrow(pen, x, y, dx, dy, head = 11) {
  segment(pen, x, y, x + dx, y + dy);
  pen.beginPath();
  marker(pen, x + dx, y + dy, [3, (Math.atan2(-dx, -dy) * 180) / Math.PI], head / 2);
  pen.fill();
}

export function contains(box, x, y) {
  return x >= box.left - 0.5 && x <= box.right + 0.5 && y >= box.top - 0.5 && y <= box.bottom + 0.5;
}

// The two ends of the part of a line that lies in the box, or null if none of it does.
export function clip(box, from, to) {
  // Measured from a point very far away, the answer would be lost to rounding.
  if (Math.hypot(...from) > 1e6 * (1 + Math.hypot(...to))) return clip(box, to, from)?.reverse() ?? null;
  let [enters, leaves] = [0, 1];
  for (let i = 0; i < 2; i++) {
    const [low, high] = i ? [box.top, box.bottom] : [box.left, box.right];
    const run = to[i] - from[i];
    if (run === 0 && from[i] >= low && from[i] <= high) continue;
    const [a, b] = [(low - from[i]) / run, (high - from[i]) / run];
    enters = Math.max(enters, Math.min(a, b));
    leaves = Math.min(leaves, Math.max(a, b));
  }
  const at = (t) => [from[0] + t * (to[0] - from[0]), from[1] + t * (to[1] - from[1])];
  const ends = [at(enters), at(leaves)];
  return enters <= leaves && ends.every((end) => contains(box, ...end)) ? ends : null;
}

// An arrowhead with its tip at the end of a line.
export function edgeMark(pen, from, to) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  arrow(pen, to[0] - 12 * dx, to[1] - 12 * dy, dx, dy, 16);
}

// One runner's path: bold up to the current step, and faint beyond it.
export function trail(pen, box, line, step, { colour, shape, repeat }, mostMarked) {
  const end = line.xs.length - 1;
  const last = Math.min(step, end);
  pen.save();
  pen.strokeStyle = pen.fillStyle = colour;
  pen.lineWidth = 2.2;
  pen.setLineDash(DASHES[repeat % DASHES.length]);
  pen.globalAlpha = 0.35;
  stroke(pen, box, line, last, end);
  pen.globalAlpha = 1;
  const exit = stroke(pen, box, line, 0, last);
  pen.setLineDash([]);
  dots(pen, box, line, last, shape, end <= mostMarked);
  // A path that has never been in view is pointed to from the middle.
  const middle = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
  const head = [line.xs[last], line.ys[last]];
  const leaving = contains(box, ...head) ? null : (exit ?? clip(box, middle, head));
  if (leaving) edgeMark(pen, ...leaving);
  pen.restore();
}

// A mark at every step, or only at the last. Some but not all would look like longer steps.
export function dots(pen, box, { xs, ys }, last, shape, atEveryStep) {
  for (let t = atEveryStep ? Math.min(1, last) : last; t <= last; t++) {
    if (!contains(box, xs[t], ys[t])) continue;
    pen.beginPath();
    marker(pen, xs[t], ys[t], shape, t === last ? 6.5 : 3);
    pen.fill();
  }
}

// Canvas is slow on lines that are tiny, run far off it or run over themselves, so those are left out.
// Returns the piece by which the line last left the box.
export function stroke(pen, box, { xs, ys }, first, last) {
  const drawn = new Set();
  let exit = null;
  let from = [xs[first], ys[first]];
  pen.lineDashOffset = 0;
  for (let t = first + 1; t <= last; t++) {
    if (t < last && Math.abs(xs[t] - from[0]) + Math.abs(ys[t] - from[1]) < 2) continue;
    const to = [xs[t], ys[t]];
    const isIn = contains(box, xs[t], ys[t]);
    const piece = isIn && contains(box, from[0], from[1]) ? [from, to] : clip(box, from, to);
    from = to;
    if (!piece) continue;
    const [[x0, y0], [x1, y1]] = piece;
    const key = ((Math.round(x0) * 4096 + Math.round(y0)) * 4096 + Math.round(x1)) * 4096 + Math.round(y1);
    if (!drawn.has(key)) segment(pen, x0, y0, x1, y1);
    drawn.add(key);
    pen.lineDashOffset += Math.hypot(x1 - x0, y1 - y0);
    if (!isIn) exit = piece;
  }
  return exit;
}
