// The view of precision against confidence, with each species' threshold.

import { afterChanges, get } from "./api.js";
import { $, count, fill, html, svg, warn } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM] = [400, 190, 38, 10, 10, 34];
const form = $("#target");
let overview, sample;

const x = (confidence) => LEFT + confidence * (WIDTH - LEFT - RIGHT);
const y = (share) => TOP + (1 - share) * (HEIGHT - TOP - BOTTOM);
const percent = (share) => `${Math.round(100 * share)}%`;
const quoted = (name) => (/^[\w.-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`);

/** Begin on what the overview describes. `onSample` is called with a species to judge its random sample. */
export function open(described, onSample) {
  [overview, sample] = [described, onSample];
}

export async function refresh() {
  if (!form.reportValidity()) return;
  const precision = form.percent.valueAsNumber / 100;
  const report = await afterChanges(() => get(`${overview.results.id}/precision`, { precision }));
  const species = report.species.sort((a, b) => Boolean(b.sampled) - Boolean(a.sampled));
  fill($("#curves"), species.length ? species.map((row) => panel(row, precision)) : html("p", { class: "aside" }, "These results have no candidates."));
  fill($("#score-command"), `birdhmm score ${quoted(overview.verdicts)} ${quoted(overview.results.name)} --precision ${precision} -o thresholds.csv`);
}

function panel(row, precision) {
  const { chosen, advice } = row;
  const answer = chosen
    ? `Threshold ${chosen.threshold.toFixed(4)}: precision ${percent(chosen.precision)} (${percent(chosen.low)} to ${percent(chosen.high)})`
    : advice[0].toUpperCase() + advice.slice(1);
  const kept = chosen ? ` It keeps ${percent(chosen.recall)} of the true candidates.` : "";
  return html(
    "article",
    { class: "curve" },
    html("h2", {}, html("span", { class: "cut" }, row.species), html("button", { onclick: () => sample(row.species) }, "Judge its sample")),
    html("p", { class: `answer ${chosen ? "yes" : "unsure"}` }, answer),
    html("p", { class: "aside" }, `${row.sampled} sampled, of ${count(row.yes + row.no + row.unsure, "verdict")}.${kept}`),
    row.curve.length > 0 && chart(row, precision),
  );
}

function chart({ curve, chosen }, precision) {
  // Each value holds for the thresholds from its own down to the next one's.
  const steps = (name) => curve.flatMap((point, n) => [point, curve[n + 1] ?? point].map((end) => `${x(end.threshold)},${y(point[name])}`));
  const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
  const text = (words, left, top, anchor) => svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  const fifths = [0, 0.2, 0.4, 0.6, 0.8, 1];
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Precision against the threshold of confidence" },
    fifths.flatMap((share) => [line("rule", x(0), y(share), x(1), y(share)), text(percent(share), LEFT - 4, y(share) + 4, "end")]),
    fifths.map((share) => text(`${share}`, x(share), y(0) + 14, "middle")),
    text("threshold of confidence", x(0.5), HEIGHT - 4, "middle"),
    svg("polygon", { class: "interval", points: [...steps("high"), ...steps("low").reverse()].join(" ") }),
    line("goal", x(0), y(precision), x(1), y(precision)),
    svg("polyline", { class: "estimate", points: steps("precision").join(" ") }),
    chosen && line("chosen", x(chosen.threshold), y(0), x(chosen.threshold), y(1)),
  );
}

export const draw = () => {};
export const keys = { "/": () => (form.percent.focus(), form.percent.select()) };

form.addEventListener("change", () => refresh().catch((error) => warn(error.message)));
