// The landscape and the paths: contours seen from above, or the curve of a single parameter.
import {
  arrow,
  axes,
  clip,
  contains,
  label,
  number,
  roundTicks,
  scale,
  segment,
  stroke,
  trail,
  write,
} from "./pen.js";
import { column } from "./store.js";

// Returns the scales, with which a pointer's place becomes a start.
export function paintMap(sheet, spec, { scene, frames, setting }, step) {
  const isCurve = scene.bounds.length === 1;
  const ranges = [scene.bounds[0], scene.bounds[1] ?? scene.heights];
  const rulers = ranges.map((range, i) => ruler(range, spec.labels[i] ?? "loss f"));
  const box = boxFor(sheet, ranges, rulers, isCurve);
  const x = scale(ranges[0], [box.left, box.right]);
  const y = scale(ranges[1], [box.bottom, box.top]);
  const pen = sheet.begin([scene], (back) => {
    if (isCurve) paintGraph(back, scene, box, y);
    else paintContours(back, spec, scene, box, x, y);
    axes(back, box, rulers, [x, y]);
    write(back, scene.name, (box.left + box.right) / 2, box.top - 14, "center", sheet.width - box.left);
  });

  const runs = frames.flatMap((frame, i) => {
    if (frame.failed) return [];
    const line = {
      xs: column(frame, frame.path[0]).map(x),
      ys: column(frame, frame.path[1] ?? frame.loss).map(y),
    };
    return { frame, runner: spec.runners[i], line: untilGone(line, frame.divergedAt, box) };
  });
  // A run that blew up does not hide the others.
  for (const { line, runner } of runs.toSorted((a, b) => !a.frame.divergedAt - !b.frame.divergedAt))
    trail(pen, box, line, step, runner, spec.mostMarked);
  if (runs.length) paintStart(pen, box, runs[0].line, !setting.detail || step === 0 || step > 4);
  for (const { frame, line, runner } of setting.detail ? runs : []) {
    if (frames.length > 1) pen.fillStyle = pen.strokeStyle = runner.colour;
    const [from, to] = [step - 1, step].map((t) => [line.xs[t], line.ys[t]]);
    if (!contains(box, ...from) || to[0] === undefined) continue;
    const gradient = frame.details[0][1].map((i) => column(frame, i)[step]);
    const isNamed = frames.length === 1;
    if (isCurve) paintTangent(pen, box, from, (gradient[0] * y.factor) / x.factor);
    else paintGradient(pen, from, gradient, isNamed);
    paintStep(pen, box, from, isCurve ? [to[0], from[1]] : to, isCurve ? [0, -1] : gradient, isNamed);
  }
  return { box, x, y };
}

// A map has one scale for both axes. A curve fills its sheet.
function boxFor(sheet, ranges, rulers, isCurve) {
  const margin = Math.max(56, 32 + sheet.widest(rulers[1].ticks.map(([, text]) => text)));
  const room = [sheet.width - margin - 18, sheet.height - 70];
  const sizes = ranges.map(([low, high]) => high - low);
  const unit = Math.min(room[0] / sizes[0], room[1] / sizes[1]);
  const [width, height] = isCurve ? room : sizes.map((size) => unit * size);
  const [left, top] = [margin + (room[0] - width) / 2, 26 + (room[1] - height) / 2];
  return { left, right: left + width, top, bottom: top + height };
}

// Far from zero, ticks would be too long to read. They then count from a number in the name.
function ruler(range, name) {
  const values = roundTicks(range, 5);
  const isLong = values.some((value) => number(value, 12).length > 6);
  const offset = isLong && values[0] * values.at(-1) > 0 ? values[values.length >> 1] : 0;
  return {
    ticks: values.map((value) => [value, offset ? number(value - offset) : number(value, 12)]),
    name: offset ? `${name} ${offset > 0 ? "−" : "+"} ${number(Math.abs(offset), 12)}` : name,
  };
}

function paintGraph(pen, { numbers }, box, y) {
  const x = scale([0, numbers.length - 1], [box.left, box.right]);
  pen.save();
  Object.assign(pen, { strokeStyle: "#8494a4", lineWidth: 2.5 });
  stroke(pen, box, { xs: numbers.map((_, i) => x(i)), ys: numbers.map(y) }, 0, numbers.length - 1);
  pen.restore();
}

function paintContours(pen, spec, { numbers, meshSide, levels, minimum }, box, x, y) {
  pen.save();
  // A ring runs along the edge where the view cuts it, and that part is no contour.
  pen.rect(box.left + 1, box.top + 1, box.right - box.left - 2, box.bottom - box.top - 2);
  pen.clip();
  pen.fillStyle = spec.ground;
  let at = meshSide * meshSide;
  for (const rings of levels) {
    pen.beginPath();
    for (const length of rings) {
      pen.moveTo(x(numbers[at]), y(numbers[at + 1]));
      for (const end = at + 2 * length; at < end; at += 2) pen.lineTo(x(numbers[at]), y(numbers[at + 1]));
    }
    pen.globalAlpha = 0.04;
    pen.fill("evenodd");
    pen.globalAlpha = 0.35;
    pen.stroke();
  }
  pen.restore();
  if (!minimum || !x.holds(minimum[0]) || !y.holds(minimum[1])) return;
  const [across, up] = [x(minimum[0]), y(minimum[1])];
  pen.lineWidth = 2;
  segment(pen, across - 7, up, across + 7, up);
  segment(pen, across, up - 7, across, up + 7);
}

// A blow-up would go on crossing the map until it hid everything else.
function untilGone({ xs, ys }, divergedAt, box) {
  const isOut = (t) => t >= 0 && !contains(box, xs[t], ys[t]);
  let gone = divergedAt ? xs.findIndex((_, t) => t >= divergedAt && isOut(t)) : -1;
  while (isOut(gone - 1)) gone--;
  return gone < 0 ? { xs, ys } : { xs: xs.subarray(0, gone + 1), ys: ys.subarray(0, gone + 1) };
}

function paintStart(pen, box, { xs, ys }, withWord) {
  const [x, y] = [xs[0], ys[0]];
  if (!contains(box, x, y)) return;
  pen.lineWidth = 2;
  pen.beginPath();
  pen.arc(x, y, 7, 0, 2 * Math.PI);
  pen.stroke();
  const across = Math.max(box.left + 22, Math.min(box.right - 22, x));
  const goesUp = ys.find((other) => Math.abs(other - y) > 10) < y;
  const isBelow = y < box.top + 28 || (goesUp && y < box.bottom - 28);
  if (withWord) label(pen, "start", across, y + (isBelow ? 19 : -17));
}

// Its name stands on the side away from the gradient's arrow.
function paintStep(pen, box, [x, y], to, [gx, gy], isNamed) {
  const end = clip(box, [x, y], to)?.[1] ?? [x, y];
  const [dx, dy] = [end[0] - x, end[1] - y];
  if (Math.hypot(dx, dy) < 8) return;
  pen.lineWidth = 2.5;
  arrow(pen, x, y, dx, dy);
  const side = (dy * gx + dx * gy > 0 ? -16 : 16) / Math.hypot(dx, dy);
  const align = dy === 0 ? "center" : side * dy < 0 ? "right" : "left";
  if (isNamed) label(pen, "step", x + 0.6 * dx + side * dy, y + 0.6 * dy - side * dx, align);
}

// The gradient has other units than the step, so only its direction is shown.
function paintGradient(pen, [x, y], [gx, gy], isNamed) {
  const length = Math.hypot(gx, gy);
  if (!(length > 0)) return;
  const [dx, dy] = [(45 * gx) / length, (-45 * gy) / length];
  pen.lineWidth = 2.5;
  pen.setLineDash([5, 4]);
  arrow(pen, x, y, dx, dy);
  pen.setLineDash([]);
  if (isNamed) label(pen, "g", x + 1.4 * dx, y + 1.4 * dy);
}

// Its slope is that of the gradient which the step used, so a minibatch's is off the curve's.
function paintTangent(pen, box, [x, y], slope) {
  const reach = 90 / Math.hypot(1, slope);
  const piece = clip(box, [x - reach, y - reach * slope], [x + reach, y + reach * slope]);
  pen.lineWidth = 2;
  pen.setLineDash([6, 4]);
  if (piece) segment(pen, ...piece.flat());
  pen.setLineDash([]);
}
