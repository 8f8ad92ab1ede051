// Whatever is charted against the step: the loss, the position, the effective rate or the state.
import { DASHES, axes, dots, label, number, roundTicks, scale, segment, stroke, write } from "./pen.js";
import { column } from "./store.js";

const LINE_HEIGHT = 18;

const powerOfTen = (exponent) =>
  Math.abs(exponent) <= 3
    ? number(10 ** exponent)
    : "10" + [...String(exponent)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻").join("");

export function paintChart(sheet, spec, { frames, axis, setting }, step) {
  const steps = Math.min(1e6, Math.max(1, setting.values.at(-1)));
  const extents = [axis, ...frames].flatMap(({ extent }) => extent ?? []);
  const height = axis.isLog ? (value) => Math.log10(Math.max(value, 0)) : (value) => value;
  const range = [Math.min(...extents), Math.max(...extents)].map(height);
  const curves = frames.flatMap((frame, i) =>
    (frame.curves ?? []).map((curve) => ({ ...curve, frame, runner: spec.runners[i] })),
  );
  const levels = levelsOf(range, axis.isLog, Math.max(3, sheet.height / 50));
  const left = Math.max(72, 32 + sheet.widest(levels.map(([, text]) => text)));
  const margin = Math.min(sheet.width / 4, sheet.widest(curves.map((curve) => curve.label)));
  const box = { left, right: sheet.width - Math.max(22, margin + 14), top: 26, bottom: sheet.height - 44 };
  const x = scale([0, steps], [box.left, box.right]);
  const y = scale(range, [box.bottom, box.top]);
  const title = spec.charts[setting.chart];
  sheet.canvas.ariaLabel = `The ${title} at each step`;

  const pen = sheet.begin([steps, title, axis.isLog, ...range, box.right], (back) => {
    const ticks = roundTicks([0, steps], Math.min(6, sheet.width / 90), 1).map((t) => [t, String(t)]);
    const across = { name: "step", ticks };
    axes(back, box, [across, { name: title, ticks: levels }], [x, y], 0.12);
  });
  const ends = [];
  for (const curve of curves.toSorted((a, b) => b.faint - a.faint)) {
    const ys = column(curve.frame, curve.values).map((value) => y(height(value)));
    paintCurve(pen, box, { xs: ys.map((_, t) => x(t)), ys }, step, curve);
    const last = ys.findLast((value) => !Number.isNaN(value));
    if (curve.label && last !== undefined) ends.push({ ...curve, y: last });
  }
  const levelMarks = axis.levels.map(([text, level]) => [text, y(height(level))]);
  const stepMarks = axis.steps.map(([text, t]) => [text, x(t)]);
  paintMarks(pen, box, levelMarks, stepMarks);
  paintNames(pen, box, ends, margin);
}

// The ticks, as [height, text].
function levelsOf([low, high], isLog, most) {
  if (!isLog) return roundTicks([low, high], most).map((level) => [level, number(level, 10)]);
  if (high - low > 2) return roundTicks([low, high], most, 1).map((level) => [level, powerOfTen(level)]);
  const round = [0, 1, 2].flatMap((i) => [1, 2, 5].map((digit) => digit * 10 ** (Math.floor(low) + i)));
  const values = high - low > 0.8 ? round : roundTicks([10 ** low, 10 ** high], most);
  return values
    .map((value) => [Math.log10(value), number(value)])
    .filter(([level]) => low <= level && level <= high);
}

// Bold up to the current step, and faint beyond it.
function paintCurve(pen, box, line, step, { runner, dash, faint }) {
  const last = Math.min(step, line.xs.length - 1);
  const isDense = line.xs.length > box.right - box.left;
  const draw = !isDense ? stroke : faint ? band : outline;
  pen.save();
  pen.strokeStyle = pen.fillStyle = runner.colour;
  pen.lineWidth = faint ? 1.5 : isDense ? 2 : 2.5;
  pen.setLineDash(DASHES[(dash + runner.repeat) % DASHES.length]);
  pen.globalAlpha = faint ? 0.15 : 0.35;
  draw(pen, box, line, last, line.xs.length - 1);
  pen.globalAlpha = faint ? 0.7 : 1;
  draw(pen, box, line, 0, last);
  if (!faint) dots(pen, box, line, last, runner.shape, (box.right - box.left) / line.xs.length > 7);
  pen.restore();
}

// With several points to a pixel, only the highest and the lowest of each pixel can be seen.
function thinned({ xs, ys }, first, last) {
  const kept = { xs: [], ys: [] };
  for (let t = first; t <= last;) {
    let [top, bottom] = [t, t];
    for (const edge = xs[t] + 1; t <= last && xs[t] < edge; t++) {
      if (!(ys[top] <= ys[t])) top = t;
      if (!(ys[bottom] >= ys[t])) bottom = t;
    }
    for (const i of top < bottom ? [top, bottom] : [bottom, top]) {
      kept.xs.push(xs[i]);
      kept.ys.push(ys[i]);
    }
  }
  return kept;
}

function outline(pen, box, line, first, last) {
  const kept = thinned(line, first, last);
  stroke(pen, box, kept, 0, kept.xs.length - 1);
}

// A dense faint line is drawn as a bar for each pixel, or its strokes would pile up and darken.
function band(pen, box, line, first, last) {
  const { xs, ys } = thinned(line, first, last);
  const width = (xs.at(-1) - xs[0]) / (xs.length / 2);
  for (let i = 0; i < xs.length; i += 2) {
    const near = ys.slice(Math.max(0, i - 1), i + 2);
    const [top, bottom] = [Math.max(box.top, Math.min(...near)), Math.min(box.bottom, Math.max(...near))];
    if (top <= bottom) pen.fillRect(xs[0] + (width * i) / 2, top - 0.75, width, bottom - top + 1.5);
  }
}

// Marks are [text, pixel].
function paintMarks(pen, box, levels, steps) {
  const shownLevels = levels.filter(([, y]) => box.top <= y && y <= box.bottom).sort((a, b) => a[1] - b[1]);
  const shownSteps = steps.filter(([, x]) => box.left <= x && x <= box.right);
  pen.lineWidth = 2;
  pen.setLineDash([2, 4]);
  for (const [, y] of shownLevels) segment(pen, box.left, y, box.right, y);
  for (const [, x] of shownSteps) segment(pen, x, box.top, x, box.bottom);
  pen.setLineDash([]);
  let taken = -Infinity;
  for (const [text, y] of shownLevels) {
    taken = y - 11 > taken + LINE_HEIGHT ? y - 11 : Math.max(y + 12, taken + LINE_HEIGHT);
    label(pen, text, box.left + 6, taken, "left");
  }
  shownSteps.forEach(([text, x], i) => {
    const side = x < (box.left + box.right) / 2 ? 1 : -1;
    label(pen, text, x + 5 * side, box.top + 12 + LINE_HEIGHT * i, side > 0 ? "left" : "right");
  });
}

// Each curve's name stands at its end, moved just enough to clear the others.
function paintNames(pen, box, ends, room) {
  ends.sort((a, b) => a.y - b.y);
  ends.reduce((above, end) => (end.y = Math.max(end.y, above + LINE_HEIGHT)), box.top - LINE_HEIGHT);
  ends.reduceRight(
    (below, end) => (end.y = Math.min(end.y, below - LINE_HEIGHT)),
    box.bottom + LINE_HEIGHT - 4,
  );
  for (const { label: text, runner, faint, y } of ends) {
    Object.assign(pen, { fillStyle: runner.colour, globalAlpha: faint ? 0.7 : 1 });
    write(pen, text, box.right + 11, y, "left", room);
  }
}
