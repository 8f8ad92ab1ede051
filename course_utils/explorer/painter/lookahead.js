// Decides what to ask Python for. A request is of one of three kinds:
//   now    the picture is missing
//   rest   the hand has stopped, so the picture gets a run of its own, and Python learns the setting
//   ahead  wherever each slider may go next, nearest first
import { Store, moved } from "./store.js";

const REST_MS = 100;
const LOST_MS = 5000; // a request may never be answered, so the next move asks again
const MOST_UNDER_WAY = 8; // enough to keep a slow link full
// What may be spent on looking ahead from one setting.
const AHEAD_BYTES = 16e6;
const AHEAD_MS = 3000;
const SLOW_MS = 250; // If a part takes this long, nothing is run on the off chance.

const asJob = (part) => ({ part });

export class LookAhead {
  isHalted = false; // by the kernel's stop button, until the next move
  #pending = new Map();
  #restAt = 0;
  #askAt = 0;
  #workMs = new Map(); // how long Python last took over each part
  #inHand = -1; // the slider that moved last
  #spent = { bytes: 0, ms: 0 };
  #fresh = new Set(); // parts that have had a run of their own since the last move
  #isConfirmed = true;
  #isOnScreen = false;
  #timer;

  constructor(spec, send) {
    Object.assign(this, { spec, send, setting: spec.setting, store: new Store(spec) });
  }

  get isAtRest() {
    return this.#isConfirmed && Boolean(this.store.picture(this.setting));
  }

  want(setting) {
    const now = performance.now();
    this.#inHand = setting.values.findIndex((value, k) => value !== this.setting.values[k]);
    for (const [id, { at }] of this.#pending) if (now - at > LOST_MS) this.#pending.delete(id);
    this.#restAt = now + REST_MS;
    this.#spent = { bytes: 0, ms: 0 };
    this.#fresh.clear();
    this.#isConfirmed = this.isHalted = false;
    this.setting = setting;
    queueMicrotask(() => this.#plan()); // Controls that move together make one request.
  }

  receive(reply, data) {
    const request = this.#pending.get(reply.id); // None for the opening, or for another view's reply.
    this.#pending.delete(reply.id);
    this.store.add(reply, data);
    this.store.trim(this.setting);
    if (request?.kind === "ahead") {
      this.#spent.bytes += data.byteLength + 300 * reply.items.length;
      this.#spent.ms += reply.ms;
    } else for (const { part, ms } of reply.items) if (ms !== undefined) this.#workMs.set(part, ms);
    if (request?.setting === this.setting) {
      if (request.kind === "now") reply.items.forEach(({ part }) => this.#fresh.add(part));
      if (request.kind === "rest") this.#isConfirmed = true;
    }
    this.#plan();
  }

  interrupted(id) {
    this.isHalted ||= this.#pending.get(id)?.setting === this.setting;
    this.#pending.delete(id);
    this.#plan();
  }

  watch(isOnScreen) {
    this.#isOnScreen = isOnScreen;
    this.#plan();
  }

  resend() {
    this.#pending.clear();
    this.#plan();
  }

  close() {
    clearTimeout(this.#timer);
    this.send = () => {};
  }

  #plan() {
    if (this.isHalted) return;
    const { setting, store } = this;
    const now = performance.now();
    const pending = [...this.#pending.values()];
    const urgent = pending.filter(({ kind }) => kind !== "ahead");
    const parts = this.spec.parts.map(([part]) => part);
    const lacking = parts.filter((part) => !store.get(part, setting));
    const unasked = lacking.filter(
      (part) => !urgent.some(({ keys }) => keys.includes(store.key(part, setting))),
    );
    const isResting = now >= this.#restAt;
    const isSlow = Math.max(...this.#workMs.values()) > SLOW_MS;

    if (unasked.length) {
      const hasRoom = !isSlow && urgent.length < MOST_UNDER_WAY && now >= this.#askAt;
      if (!urgent.length || hasRoom) this.#ask("now", unasked.map(asJob));
    } else if (isResting && !this.#isConfirmed && !urgent.length) {
      const stale = parts.filter((part) => part !== "scene" && !this.#fresh.has(part));
      this.#ask("rest", stale.map(asJob));
    }
    const canAfford = !isSlow && this.#spent.bytes < AHEAD_BYTES && this.#spent.ms < AHEAD_MS;
    // During a drag, only the slider in the hand matters, and only if it has run out of frames.
    if (canAfford && this.#isOnScreen && pending.length === urgent.length)
      this.#lookAhead((k) =>
        isResting ? this.spec.knobs[k].is_shown : lacking.length && k === this.#inHand,
      );

    clearTimeout(this.#timer);
    const wakeTimes = [this.#restAt, unasked.length ? this.#askAt : 0].filter((time) => time > now);
    if (wakeTimes.length) this.#timer = setTimeout(() => this.#plan(), Math.min(...wakeTimes) - now + 1);
  }

  #lookAhead(matters) {
    const { spec, setting } = this;
    const jobs = spec.parts.flatMap(([part, knobs]) =>
      knobs.filter(matters).map((knob) => {
        const all = spec.knobs[knob].values;
        const here = all.filter((value) => value < setting.values[knob]).length;
        const distance = (i) => Math.abs(i - here);
        const missing = [...all.keys()]
          .filter(
            (i) =>
              all[i] !== setting.values[knob] && !this.store.get(part, moved(spec, setting, knob, all[i])),
          )
          .sort((i, j) => distance(i) - distance(j));
        return { part, knob, values: missing.map((i) => all[i]), gap: distance(missing[0]) };
      }),
    );
    const needed = jobs.filter(({ values }) => values.length).sort((a, b) => a.gap - b.gap);
    if (needed.length) this.#ask("ahead", needed);
  }

  #ask(kind, jobs) {
    const { setting } = this;
    const [id, at] = [Math.random(), performance.now()];
    this.#pending.set(id, { kind, setting, at, keys: jobs.map(({ part }) => this.store.key(part, setting)) });
    const work = jobs.reduce((sum, { part }) => sum + (this.#workMs.get(part) ?? 0), 0);
    if (kind === "now") this.#askAt = at + Math.max(14, 2 * work);
    this.send({ id, kind, setting, jobs });
  }
}
