// Adjust a box, [start_s, end_s, low_hz, high_hz], by keys or by dragging.

import { $, clamp } from "./dom.js";

const STEPS = 60; // across or up the picture
const LEAST_DRAG_PX = 6;

/** The box after an arrow key, which moves its right or top edge, or with Shift its left or bottom edge. */
export function nudged(box, clip, { key, shiftKey }) {
  const vertical = key === "ArrowUp" || key === "ArrowDown", sign = key === "ArrowUp" || key === "ArrowRight" ? 1 : -1;
  const [floor, span] = vertical ? [0, clip.top_hz] : [clip.start_s, clip.seconds];
  const low = vertical ? 2 : 0, step = span / STEPS, next = [...box], top = Math.min(box[low + 1], floor + span);
  if (shiftKey) next[low] = clamp(box[low] + sign * step, floor, top - step);
  else next[low + 1] = clamp(top + sign * step, box[low] + step, floor + span);
  return next;
}

/** Follow a drag that began in a figure's plot. `moved` gets each box, and `ended` whether it was more than a click. */
export function drag(figure, clip, down, moved, ended) {
  const frame = $(".plot", figure).getBoundingClientRect();
  const at = (event) => [
    clip.start_s + clip.seconds * clamp((event.clientX - frame.left) / frame.width, 0, 1),
    clip.top_hz * clamp((frame.bottom - event.clientY) / frame.height, 0, 1),
  ];
  let dragged = false;
  figure.setPointerCapture(down.pointerId);
  figure.onpointermove = (event) => {
    if (Math.min(Math.abs(event.clientX - down.clientX), Math.abs(event.clientY - down.clientY)) < LEAST_DRAG_PX) return;
    const [[s, hz], [otherS, otherHz]] = [at(down), at(event)];
    dragged = true;
    moved([Math.min(s, otherS), Math.max(s, otherS), Math.min(hz, otherHz), Math.max(hz, otherHz)]);
  };
  figure.onlostpointercapture = () => {
    figure.onpointermove = figure.onlostpointercapture = null;
    ended(dragged);
  };
}
