// Draw a clip: its spectrogram, axes, box and match.

import { clamp, html, svg } from "./dom.js";

const UNITS = 1000; // across and up the drawing, as in the server's paths

/** Round values from `low` to `high`, `most` at most. */
function ticks(low, high, most) {
  const rough = (high - low) / most, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough), values = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) values.push(Number((n * step).toFixed(6)));
  return values;
}

/** Seconds as minutes and seconds, such as 2:07.5. */
export function position(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals)), rest = Number((rounded % 60).toFixed(decimals));
  return rounded < 60 ? `${rest} s` : `${Math.floor(rounded / 60)}:${rest < 10 ? "0" : ""}${rest}`;
}

export const note = (...text) => html("div", { class: "plot" }, html("div", { class: "note" }, ...text));

/** The element for a clip, which may be still to come or have a fault. A `small` one has only a few frequencies marked. */
export function plot(clip, box, { match = null, small = false, path = "" } = {}) {
  if (!clip) return note("Loading…");
  if (clip.fault) return note(html("span", { class: "fault" }, `Cannot be played: ${clip.fault}`), path);
  const x = (s) => (s - clip.start_s) / clip.seconds, y = (hz) => hz / clip.top_hz;
  const drawing = svg("svg", { viewBox: `0 0 ${UNITS} ${UNITS}`, preserveAspectRatio: "none" });
  if (match) {
    const transform = `translate(${UNITS * x(match.start_s)}) scale(${match.seconds / clip.seconds} 1)`;
    drawing.append(svg("g", { transform }, ["states", "ridges"].map((part) => svg("path", { class: part, d: match[part] }))));
  }
  if (box) {
    const [left, right, low, high] = [x(box[0]), x(box[1]), y(box[2]), y(box[3])].map((share) => UNITS * clamp(share, 0, 1));
    drawing.append(svg("rect", { x: left, y: UNITS - high, width: right - left, height: high - low }));
  }
  const kHz = ticks(0, clip.top_hz / 1000, small ? 5.5 : 8).filter((k) => k && y(1000 * k) < (small ? 0.93 : 0.98));
  const whole = kHz.filter(Number.isInteger), named = whole.at(-1); // the margin has no room for "2.5 kHz"
  return html(
    "div",
    { class: "plot" },
    html("img", { src: clip.picture, alt: "Spectrogram" }),
    drawing,
    (small ? whole : kHz).map((k) => html("span", { class: "tick y", style: { bottom: `${100 * y(1000 * k)}%` } }, small ? `${k}k` : k === named ? `${k} kHz` : `${k}`)),
    !small &&
      ticks(clip.start_s, clip.start_s + clip.seconds, 8).map((s) =>
        html("span", { class: "tick x", style: { left: `${100 * x(s)}%` } }, position(s, 2)),
      ),
  );
}
