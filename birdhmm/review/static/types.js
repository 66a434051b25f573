// The view of discover's types: a row of examples for each, to name, merge or dismiss.

import { afterChanges, change, get, server, undo } from "./api.js";
import { clipKey, ready, want } from "./clips.js";
import { $, ask, clamp, count, fileName, fill, html, warn } from "./dom.js";
import { plot, position } from "./plot.js";
import { hearing, play, soundKeys, stop } from "./sound.js";

const view = $("#types");
let page = null, start = 0, at = 0, cursor = 0, heard = null;

const current = () => page?.types[at];
const example = () => current()?.examples[cursor];
const examplesOf = (type) => (type.dismissed ? [] : type.examples);

/** Load the page again, and go to the `wanted` type if it is there. By default, stay on the current one. */
export async function refresh(wanted) {
  const answer = await afterChanges(() => get("types", { start })), type = wanted === undefined ? current()?.type : wanted;
  page = answer;
  if (!page.types.length && start) return turn(-1);
  const found = page.types.findIndex((own) => own.type === type);
  go(found < 0 ? at : found, cursor);
  draw();
}

function go(row, column) {
  at = clamp(row, 0, page.types.length - 1);
  cursor = clamp(column, 0, (current()?.examples.length ?? 1) - 1);
}

function turn(by) {
  const next = start + by * page.page;
  if (next < 0 || (by > 0 && next >= page.total)) return;
  [start, at] = [next, by > 0 ? 0 : page.page];
  return refresh(null);
}

const step = (by) => (page.types[at + by] ? go(at + by, cursor) : turn(by));

export function draw() {
  if (view.hidden || !page) return;
  const none = html("div", { class: "empty" }, html("h2", {}, "No types"), html("p", {}, "discover found no song that recurs. Try it on more audio."));
  fill($("#rows"), page.total ? page.types.map(row) : none);
  fill($("#type-range"), page.total ? `${start + 1}–${start + page.types.length} of ${page.total}` : "");
  for (const part of [".current", '[aria-selected="true"]']) $(part, view)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const near = page.types.map((type, n) => [n < at ? 1.5 * (at - n) : n - at, type]).sort(([a], [b]) => a - b);
  want(near.flatMap(([, type]) => examplesOf(type)).slice(0, 80).map((item) => clipKey(item)), arrived);
  autoplay();
}

function arrived(key) {
  const item = page.types.flatMap(examplesOf).find((own) => clipKey(own) === key);
  if (view.hidden || !item) return;
  $(`[data-row="${item.row}"] .plot`, view).replaceWith(plot(ready(key), item.box, { small: true }));
  autoplay();
}

function row(type, n) {
  const facts = `${count(type.songs, "song")} in ${count(type.recordings, "recording")}${type.named ? `, ${type.named} saved as examples` : ""}`;
  const card = (item, column) =>
    html(
      "figure",
      { class: `card${item.struck ? " no faded" : ""}`, role: "option", "aria-selected": n === at && column === cursor, "data-row": item.row, title: item.path },
      plot(ready(clipKey(item)), item.box, { small: true }),
      item.struck && html("span", { class: "badge" }, "left out"),
      html("figcaption", { class: "aside" }, html("span", { class: "cut" }, fileName(item.path)), html("span", {}, position(item.box[0], 0).replace(" ", "\u00a0"))),
    );
  const choose = ({ target }) => {
    const column = type.examples.findIndex((item) => `${item.row}` === target.closest(".card")?.dataset.row);
    go(n, column < 0 ? cursor : column);
    heard = example().row;
    draw();
    if (column >= 0) playExample();
  };
  return html(
    "article",
    { class: `type${n === at ? " current" : ""}`, onclick: choose },
    html(
      "h2",
      {},
      `Type ${type.parts.join(" + ")}`,
      type.name && html("span", { class: "badge yes" }, type.name),
      type.dismissed && html("span", { class: "badge" }, "dismissed"),
      html("span", { class: "aside cut" }, facts),
    ),
    !type.dismissed && html("div", { class: "examples", role: "listbox" }, type.examples.map(card)),
  );
}

function playExample() {
  const item = example();
  if (item && !current().dismissed) play(ready(clipKey(item)), item.box, () => [$('[aria-selected="true"] .plot', view)]);
}

function autoplay() {
  const item = example();
  if (item?.row === heard) return;
  stop();
  heard = item && ready(clipKey(item)) ? item.row : null;
  if (heard !== null && hearing.auto) playExample();
}

/** Save an action on a type. With `onward`, go to the next type meanwhile. */
async function act({ type }, action, onward = false) {
  const saved = change("types", { type, ...action }, { view: "types", type, start });
  if (onward) go(at + 1, 0), draw();
  try {
    await saved;
    warn();
    await refresh(action.into);
  } catch (error) {
    warn(`Not saved: ${error.message}`);
    go(page.types.findIndex((own) => own.type === type), 0);
    draw();
  }
}

async function name(type) {
  const unseen = type.songs - type.examples.length, kept = type.examples.filter((item) => !item.struck).length;
  const answer = await ask({
    title: `Name type ${type.parts.join(" + ")}`,
    hint: `This saves a yes for ${count(kept, "example")} in the row.${type.name ? " An empty name takes the verdicts back." : ""}`,
    value: type.name,
    choices: server.status.names,
    also: unseen > 0 ? `Also its other ${count(unseen, "song")}, unheard` : "",
  });
  if (answer && (answer.text || type.name)) await act(type, { action: "name", name: answer.text, whole: answer.also }, Boolean(answer.text));
}

async function merge(type) {
  const others = page.types.filter((other) => other !== type);
  const answer = await ask({
    title: `Merge type ${type.type} into which type?`,
    hint: "Give its number or its name. The two become one row, with one name.",
    choices: [...new Set(others.map((other) => other.name).filter(Boolean))],
  });
  const named = answer?.text && others.find((other) => other.name.toLowerCase() === answer.text.toLowerCase());
  if (answer?.text) await act(type, { action: "merge", into: named?.type ?? answer.text });
}

async function undoLast() {
  const place = await undo("types").catch((error) => warn(`Not undone: ${error.message}`));
  if (place) warn(), (start = place.start), await refresh(place.type);
}

const onType = (action) => () => current() && action(current());

export const keys = {
  Enter: onType(name),
  m: onType(merge),
  d: onType((type) => act(type, { action: "dismiss" }, !type.dismissed)),
  n: onType((type) => !type.dismissed && act(type, { action: "strike", row: example().row })),
  z: undoLast,
  ArrowUp: onType(() => step(-1)),
  ArrowDown: onType(() => step(1)),
  ArrowLeft: onType(() => go(at, cursor - 1)),
  ArrowRight: onType(() => go(at, cursor + 1)),
  "[": onType(() => turn(-1)),
  "]": onType(() => turn(1)),
  ...soundKeys(playExample),
  Escape: stop,
};
