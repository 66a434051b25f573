// The view of candidates: a close view, a grid, and the keys that judge them.

import { afterChanges, change, get, server, undo } from "./api.js";
import { drag, nudged } from "./box.js";
import { clipKey, comparisonKey, ready, want } from "./clips.js";
import { $, ask, count, fileName, fill, html, warn } from "./dom.js";
import { note, plot, position } from "./plot.js";
import { Queue } from "./queue.js";
import { hearing, play, soundKeys, stop } from "./sound.js";

const LAYOUTS = ["both", "grid", "close"];
const COMPARED_AHEAD = 2;
const view = $("#judge"), filters = $("#filters");
const shown = { context: false, match: true };
let results, queue;
let heard = null; // the item that autoplay has dealt with
let adjusting = null; // while the box is being adjusted by keys: the item, and its `drawn` box before

const boxOf = (item) => item.drawn ?? item.box;
const closeKey = (item) => clipKey(item, shown.context);
const failed = (error) => warn(error.message);

/** Begin on a table of results, as the overview describes it, with the filters that the address keeps. */
export function open(described) {
  results = described;
  const option = (value, text) => html("option", { value }, text);
  fill(filters.species, option("", "All species"), results.species.map(([name, n]) => option(name, `${name} (${n.toLocaleString("en")})`)));
  fill(filters.site, option("", "All sites"), results.sites.map((site) => option(site, site)));
  filters.site.hidden = results.sites.length < 2;
  $("#dates").hidden = !results.days;
  const kept = new URLSearchParams(location.hash.slice(1));
  for (const field of filters.elements) {
    if (field.type === "date") [field.min, field.max] = results.days ?? ["", ""];
    field.value = kept.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  restart();
}

/** Change some filters, and begin at the top of the queue. */
export function restart(values = {}) {
  for (const [name, value] of Object.entries(values)) filters[name].value = value;
  for (const name of ["site", "first_day", "last_day"]) filters[name].disabled = filters.queue.value === "random";
  const query = Object.fromEntries([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(null, "", `#${new URLSearchParams(query)}`);
  queue = new Queue(results.id, query, draw, failed);
  draw();
}

export function draw() {
  if (view.hidden) return;
  const { item, items, upcoming } = queue;
  if (adjusting?.item !== item) adjusting = null;
  $("#close").hidden = $("#grid").hidden = !item;
  $("#end").hidden = Boolean(item);
  const left = queue.query.show === "open" ? "to judge" : "shown";
  fill($("#left"), queue.total !== null && `${queue.left.toLocaleString("en")} ${left} of ${queue.total.toLocaleString("en")}`);
  item ? fill($("#grid"), items.map(card)) : drawEnd();
  drawClose();
  const first = item ? [item, ...upcoming.slice(0, COMPARED_AHEAD)] : [];
  const keys = [...first.map(closeKey), ...first.slice(0, 1).map(comparisonKey), ...items.map((own) => clipKey(own))];
  want([...keys, ...first.map(comparisonKey), ...upcoming.map((own) => clipKey(own)), ...upcoming.map(comparisonKey)], arrived);
  autoplay();
}

function arrived(key) {
  if (view.hidden) return;
  queue.items.forEach((item, n) => key === clipKey(item) && $("#grid").children[n].replaceWith(card(item, n)));
  if (queue.item && [closeKey(queue.item), comparisonKey(queue.item)].includes(key)) drawClose(), autoplay();
}

const badge = (item) =>
  item.verdict && html("span", { class: `badge ${item.verdict}` }, item.other ? `no: ${item.other}` : item.verdict);

function card(item, n) {
  const choose = () => {
    [queue.cursor, heard] = [n, item];
    draw();
    playCandidate();
  };
  return html(
    "figure",
    { class: `card ${item.verdict}`, role: "option", "aria-selected": n === queue.cursor, "data-row": item.row, title: item.path, onclick: choose },
    plot(ready(clipKey(item)), boxOf(item), { small: true }),
    badge(item),
    html("figcaption", {}, html("span", { class: "cut" }, item.species), html("span", { class: "aside" }, item.confidence.toFixed(2))),
  );
}

function drawClose() {
  const { item } = queue;
  view.classList.toggle("adjusting", Boolean(adjusting));
  for (const [key, on] of Object.entries({ c: shown.context, m: shown.match, b: Boolean(adjusting) })) {
    $(`[data-key="${key}"]`, view).setAttribute("aria-pressed", on);
  }
  if (!item) return;
  const compared = ready(comparisonKey(item)), example = compared?.example;
  const place = [item.site, item.clock, `${fileName(item.path)} at ${position(item.box[0])}`].filter(Boolean).join(" · ");
  const aside = adjusting ? "Arrows move the right and top edges; with Shift, the left and bottom. Enter keeps it." : place;
  fill(
    $("#candidate"),
    html(
      "figcaption",
      {},
      html("b", { class: "cut" }, item.species),
      !adjusting && html("span", {}, `confidence ${item.confidence.toFixed(2)}`),
      badge(item),
      html("span", { class: "aside cut", title: item.path }, aside),
    ),
    plot(ready(closeKey(item)), boxOf(item), { match: shown.match && compared?.match, path: item.path }),
  );
  const why = compared?.fault ?? (results.model ? "The model has no example of this species." : "Start review with the model to see its examples.");
  fill(
    $("#example"),
    html(
      "figcaption",
      {},
      html("span", {}, "Training example"),
      html("span", { class: "aside cut" }, [compared?.match && `matches at z = ${compared.match.z}`, example?.name].filter(Boolean).join(" · ")),
      example?.buffer && html("button", { "data-key": "e" }, "Play ", html("kbd", {}, "E")),
    ),
    compared && !example ? note(why) : plot(example, example?.box),
  );
}

function drawEnd() {
  const isOpen = queue.query.show === "open";
  let text = ["Loading…"];
  if (!results.species.length) text = [`${results.name} has no candidates`, "Nothing in the audio was like any of the model's species."];
  else if (queue.ended && !(queue.total && (isOpen || queue.left))) text = ["No candidates pass these filters", "Press / to change them."];
  else if (queue.ended && queue.left) text = ["The end of the queue", `Press Enter to go through ${isOpen ? `the ${count(queue.left, "candidate")} that you passed over` : "it again"}.`];
  else if (queue.ended && queue.query.queue === "daily") text = ["Every site and day is settled", "Each has a yes, or no candidate left. Press Z to undo, or 1 to 4 for another queue."];
  else if (queue.ended) text = ["Every candidate here has a verdict", "Press P for precision and thresholds, R to retrain, or Z to undo."];
  fill($("#end"), html("h2", {}, text[0]), text[1] && html("p", {}, text[1]));
}

function playCandidate() {
  const { item } = queue;
  const plots = () => [$("#candidate .plot"), ...(shown.context ? [] : [$('#grid [aria-selected="true"] .plot')])];
  if (item) play(ready(closeKey(item)), boxOf(item), plots, shown.context);
}

function autoplay() {
  const { item } = queue;
  if (item === heard) return;
  stop();
  heard = item && ready(closeKey(item)) ? item : null;
  if (heard && hearing.auto) playCandidate();
}

/** Show a verdict at once, and save it. If that fails, go back to the candidate and say so. */
async function judge(items, verdict, { other = "", onlyOpen = false } = {}) {
  const own = queue, before = items.map((item) => ({ row: item.row, verdict: item.verdict, other: item.other }));
  const answers = items.map((item) => ({ row: item.row, verdict, other, box: boxOf(item) }));
  for (const item of items) Object.assign(item, { verdict, other });
  adjusting = null;
  try {
    const place = { view: "judge", table: own.table, rows: items.map((item) => item.row) };
    const answer = await change(`${own.table}/verdicts`, { answers, queue: own.query.queue, only_open: onlyOpen }, place);
    items.forEach((item, n) => item.drawn === answers[n].box && delete item.drawn);
    own.update(answer.items);
    warn();
    if (!server.pending) own.refresh();
  } catch (error) {
    own.update(before);
    own.show(items);
    warn(`Not saved: ${error.message}`);
    draw();
  }
}

function judgeAndAdvance(verdict, other = "") {
  if (!queue.item) return;
  judge([queue.item], verdict, { other });
  queue.advance();
}

/** Judge the rest of the page, apart from any that cannot be seen. */
function judgeRest(verdict) {
  if (view.dataset.layout === "close") return warn("The rest of the page is out of sight. Press V to see the grid.");
  const open = queue.items.filter((item) => !item.verdict), seen = open.filter((item) => ready(clipKey(item))?.picture);
  if (seen.length) judge(seen, verdict, { onlyOpen: true });
  const waiting = open.find((item) => !ready(clipKey(item)));
  waiting ? queue.show([waiting]) : queue.turn(1);
}

async function otherSpecies() {
  const { item } = queue, choices = server.status.names.filter((name) => name !== item?.species);
  const answer = item && (await ask({ title: "Which species is it?", hint: `This saves a no for ${item.species}, and a yes for the name you give.`, choices }));
  if (answer?.text && item === queue.item) judgeAndAdvance("no", answer.text), draw();
}

async function undoLast() {
  const place = await undo("judge").catch((error) => warn(`Not undone: ${error.message}`));
  if (!place) return;
  warn();
  if (place.table === queue.table) {
    const { items } = await get(`${queue.table}/items`, place.rows.map((row) => ["row", row]));
    queue.update(items);
    queue.show(items);
  }
  draw();
  await refresh();
}

/** Take in what another tab, or an edit of the file, has changed. */
export async function refresh() {
  const own = queue, { items } = await afterChanges(() => get(`${own.table}/items`, own.items.map((item) => ["row", item.row])));
  if (!server.pending) own.update(items), await own.refresh();
}

/** A new box on a judged candidate is saved at once. Otherwise it goes with the verdict. */
function keepBox() {
  const { item } = queue;
  adjusting = null;
  if (item?.verdict && item.drawn) judge([item], item.verdict, { other: item.other });
}

function startBox() {
  const { item } = queue;
  if (!item || !ready(closeKey(item))?.picture) return;
  if (view.dataset.layout === "grid") view.dataset.layout = "both";
  adjusting = { item, before: item.drawn };
}

function arrow(event) {
  if (adjusting) return (queue.item.drawn = nudged(boxOf(queue.item), ready(closeKey(queue.item)) ?? ready(clipKey(queue.item)), event));
  const columns = { both: 6, grid: 4, close: 1 }[view.dataset.layout];
  queue.move({ ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key]);
}

function playExample() {
  const example = queue.item && ready(comparisonKey(queue.item))?.example;
  play(example, example?.box, () => [$("#example .plot")], true);
}

const takeBack = () => queue.item?.verdict && judge([queue.item], "");

/** What each key does. The view is drawn again afterwards. */
export const keys = {
  y: () => judgeAndAdvance("yes"),
  n: () => judgeAndAdvance("no"),
  u: () => judgeAndAdvance("unsure"),
  o: otherSpecies,
  a: () => judgeRest("yes"),
  x: () => judgeRest("no"),
  z: undoLast,
  Delete: takeBack,
  Backspace: takeBack,
  ...Object.fromEntries(["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"].map((key) => [key, arrow])),
  "[": () => queue.turn(-1),
  "]": () => queue.turn(1),
  ...Object.fromEntries([...filters.queue.options].map(({ value }, n) => [n + 1, () => restart({ queue: value })])),
  "/": () => filters.species.focus(),
  ...soundKeys(playCandidate),
  e: playExample,
  c: () => ((shown.context = !shown.context), (heard = null)),
  m: () => (shown.match = !shown.match),
  v: () => (view.dataset.layout = LAYOUTS[(LAYOUTS.indexOf(view.dataset.layout) + 1) % LAYOUTS.length]),
  b: () => (adjusting ? keepBox() : startBox()),
  Enter: () => (adjusting ? keepBox() : queue.ended && restart()),
  Escape: () => {
    if (adjusting) [queue.item.drawn, adjusting] = [adjusting.before, null];
    stop();
  },
};

// After a choice by mouse the keys judge again. By keyboard the focus stays, so that the arrows can go on choosing.
let byPointer = false;
filters.addEventListener("pointerdown", () => (byPointer = true));
filters.addEventListener("keydown", () => (byPointer = false));
filters.addEventListener("change", ({ target }) => (byPointer && target.blur(), restart()));

$("#candidate").addEventListener("pointerdown", (event) => {
  const { item } = queue, clip = ready(closeKey(item));
  if (event.button || !event.target.closest(".plot") || !clip?.picture) return;
  const moved = (box) => ((item.drawn = box), drawClose());
  drag($("#candidate"), clip, event, moved, (dragged) => (dragged ? keepBox() : playCandidate(), draw()));
});
