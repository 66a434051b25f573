// Play clips from memory: slower, or in one band and made louder, with a line that follows on the picture.

import { html } from "./dom.js";

const RATE_HZ = 48000, PEAK = 0.5;
const LEAD_S = 0.3; // played either side of a box
const BAND_ROOM = 1.15, FILTER_STAGES = 4; // of 12 dB an octave each
const SPEEDS = [1, 0.5, 0.25];

export const hearing = { speed: 1, band: false, auto: true, ...JSON.parse(sessionStorage.getItem("hearing")) };
let output, playing = null;

export function decode(url) {
  const bytes = Uint8Array.from(atob(url.split(",")[1]), (character) => character.charCodeAt(0));
  return new OfflineAudioContext(1, 1, RATE_HZ).decodeAudioData(bytes.buffer);
}

async function inBand(buffer, lowHz, highHz) {
  const offline = new OfflineAudioContext(1, buffer.length, RATE_HZ), source = new AudioBufferSourceNode(offline, { buffer });
  const edges = { highpass: lowHz / BAND_ROOM, lowpass: Math.min(highHz * BAND_ROOM, RATE_HZ / 2) };
  let node = source;
  for (const [type, frequency] of Object.entries(edges)) {
    for (let n = 0; n < FILTER_STAGES; n++) node = node.connect(new BiquadFilterNode(offline, { type, frequency, Q: -3 }));
  }
  node.connect(offline.destination);
  source.start();
  const filtered = await offline.startRendering(), samples = filtered.getChannelData(0);
  const gain = PEAK / samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 1e-6);
  samples.forEach((sample, n) => (samples[n] = gain * sample));
  return filtered;
}

/** Stop, and say whether anything was playing. */
export function stop() {
  const was = playing;
  playing = null;
  was?.source?.stop();
  return Boolean(was);
}

/** Play a clip around its box, or `whole`. `plots` gives the elements that show it, which may be redrawn meanwhile. */
export async function play(clip, box, plots, whole = false) {
  stop();
  if (!clip?.buffer || navigator.userActivation?.hasBeenActive === false) return;
  const own = (playing = {}), speed = hearing.speed;
  const buffer = hearing.band && box ? await inBand(clip.buffer, box[2], box[3]) : clip.buffer;
  if (playing !== own) return;
  const first = box && !whole ? Math.max(0, box[0] - clip.start_s - LEAD_S) : 0;
  const last = box && !whole ? Math.min(clip.seconds, box[1] - clip.start_s + LEAD_S) : clip.seconds;
  output ??= new AudioContext();
  own.source = new AudioBufferSourceNode(output, { buffer, playbackRate: speed });
  own.source.connect(output.destination);
  own.source.onended = () => playing === own && (playing = null);
  own.source.start(0, first, Math.max(0, last - first));
  const began = output.currentTime, lines = [];
  (function follow() {
    if (playing !== own) return lines.forEach((line) => line.remove());
    const share = Math.min(last, first + (output.currentTime - began) * speed) / clip.seconds;
    plots().forEach((plot, n) => {
      lines[n] ??= html("i", { class: "playhead" });
      lines[n].style.transform = `translateX(${share * (plot?.clientWidth ?? 0)}px)`;
      if (lines[n].parentNode !== plot) plot?.append(lines[n]);
    });
    requestAnimationFrame(follow);
  })();
}

/** The keys that every view with sound has. `replay` plays its current clip. */
export function soundKeys(replay) {
  const changing = (name, next) => () => {
    hearing[name] = next(hearing[name]);
    sessionStorage.setItem("hearing", JSON.stringify(hearing));
    showHearing();
    name === "auto" && !hearing.auto ? stop() : replay();
  };
  return {
    " ": () => stop() || replay(),
    s: changing("speed", (speed) => SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length]),
    f: changing("band", (on) => !on),
    l: changing("auto", (on) => !on),
  };
}

export function showHearing() {
  for (const [key, on] of Object.entries({ s: hearing.speed < 1, f: hearing.band, l: hearing.auto })) {
    for (const button of document.querySelectorAll(`footer [data-key="${key}"]`)) {
      button.setAttribute("aria-pressed", on);
      if (key === "s") button.firstChild.data = { 1: "Slow ", 0.5: "Slow ½ ", 0.25: "Slow ¼ " }[hearing.speed];
    }
  }
}
