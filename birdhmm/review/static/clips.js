// Load clips ahead of need, the most urgent first, with their pictures and sounds decoded.

import { get } from "./api.js";
import { decode } from "./sound.js";

const AT_ONCE = 2; // a browser has six connections, and verdicts must never wait for one
const KEPT = 150;
const loaded = new Map(), loading = new Set();
let wanted = [], onLoad = () => {};

export const clipKey = (item, context = false) => `${item.table}/clip/${item.row}${context ? " context" : ""}`;
export const comparisonKey = (item) => `${item.table}/comparison/${item.row}`;

/** What has been loaded under a key, if anything. */
export const ready = (key) => loaded.get(key);

/** Load these keys in order, in place of any others that are waiting, and call `listener` with each. */
export function want(keys, listener) {
  [wanted, onLoad] = [keys, listener];
  for (const key of loaded.keys()) {
    if (!wanted.includes(key) && (loaded.size > KEPT || loaded.get(key).fault)) loaded.delete(key);
  }
  for (const key of wanted) {
    if (loading.size < AT_ONCE && !loaded.has(key) && !loading.has(key)) load(key);
  }
}

async function load(key) {
  loading.add(key);
  const [path, context] = key.split(" ");
  let answer;
  try {
    answer = await get(path, context ? { context: 1 } : {});
    const clip = answer.example ?? answer;
    if (clip.sound) [clip.buffer] = await Promise.all([decode(clip.sound), Object.assign(new Image(), { src: clip.picture }).decode()]);
  } catch (error) {
    answer = { fault: error.stopped ? "birdhmm review has stopped" : error.message };
  }
  loading.delete(key);
  loaded.set(key, answer);
  onLoad(key);
  want(wanted, onLoad);
}
