// Start the app, switch between its views, and pass each key to the one on show.

import { get, server } from "./api.js";
import { $, fill, html, warn } from "./dom.js";
import * as judge from "./judge.js";
import * as precision from "./precision.js";
import * as retrain from "./retrain.js";
import { showHearing, stop } from "./sound.js";
import * as types from "./types.js";

const VIEWS = { judge, types, precision };
const POLL_MS = 1000;
const SAME_KEYS = { PageUp: "[", PageDown: "]" };
let overview, showing, revision;
let lost = false; // whether the last poll failed

const failed = (error) => warn(error.message);
const isOutdated = () => server.status.table !== (overview.results?.id ?? null);

async function open() {
  overview = await get("overview");
  const { results } = overview;
  $("#tab-types").hidden = !overview.types;
  $("#tab-judge").hidden = $("#tab-precision").hidden = !results;
  retrain.open(Boolean(results));
  if (results) {
    judge.open(results);
    precision.open(overview, (species) => (judge.restart({ queue: "random", species, show: "open" }), show("judge")));
  }
  show(results ? "judge" : "types");
}

function show(name) {
  if ($(`#tab-${name}`).hidden) return;
  showing = name;
  stop();
  for (const other in VIEWS) {
    $(`#${other}`).hidden = other !== name;
    $(`#tab-${other}`).setAttribute("aria-pressed", other === name);
  }
  const { results } = overview;
  fill($("#source"), name === "types" ? overview.types : [results.name, results.model].filter(Boolean).join(", by "));
  VIEWS[name].draw();
  VIEWS[name].refresh().catch(failed);
  drawStatus();
}

function drawStatus() {
  if (!showing) return;
  const counts = ["yes", "no", "unsure"].map((verdict) => html("b", { class: verdict }, `${server.status.counts[verdict]} ${verdict}`));
  fill($("#tally"), counts, `${server.pending ? "saving to" : "saved in"} ${overview.verdicts}`);
  $("#news").hidden = !isOutdated();
  retrain.draw();
  if (isOutdated() && $("#retrain").open) $("#retrain").close(), open().catch(failed);
}

async function poll() {
  try {
    const { status } = await get("status");
    if (lost) warn();
    if (status.revision !== revision && !server.pending) (revision = status.revision), await VIEWS[showing].refresh();
    lost = false;
  } catch (error) {
    if (!lost && $("#alert").hidden) failed(error);
    lost = true;
  }
  setTimeout(poll, POLL_MS);
}

const KEYS = {
  k: () => (isOutdated() ? open() : show("judge")),
  p: () => show("precision"),
  t: () => show("types"),
  r: retrain.show,
  "?": () => $("#help").showModal(),
};

function press(key, event = {}) {
  const action = showing && (VIEWS[showing].keys[key] ?? KEYS[key]);
  if (!action) return false;
  if (event.repeat && !key.startsWith("Arrow")) return true; // a key held down must not judge a whole page
  Promise.resolve(action(event)).catch(failed);
  VIEWS[showing].draw();
  return true;
}

addEventListener("keydown", (event) => {
  const { target } = event, key = SAME_KEYS[event.key] ?? (event.key.length === 1 ? event.key.toLowerCase() : event.key);
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]/?".includes(event.key); // AltGr types those
  if ($("dialog[open]") || (isShortcut && (key !== "z" || event.shiftKey))) return;
  if (target.matches("main input, main select")) {
    if (key === "Escape" || key === "Enter") event.preventDefault(), target.blur();
  } else if (!(target.matches("button:not(dialog *)") && (key === "Enter" || key === " ")) && press(key, event)) {
    event.preventDefault();
  }
});

addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button[data-key]");
  if (button && detail) button.blur(); // so that Space plays, and does not press it again
  if (button) press(button.dataset.key);
});

server.addEventListener("status", drawStatus);
showHearing();
open().then(() => ((revision = server.status.revision), setTimeout(poll, POLL_MS)), failed);
