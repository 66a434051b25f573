// The dialog that starts retraining, and shows its progress or its failure.

import { afterChanges, post, server } from "./api.js";
import { $, count, fill, warn } from "./dom.js";

const dialog = $("#retrain");
let verb = "Retrain", watched = false; // whether the last run's outcome is still to be shown

export function open(hasModel) {
  verb = hasModel ? "Retrain" : "Train";
  draw();
}

export function show() {
  draw();
  dialog.showModal();
  $("#retrain-start:not([hidden])")?.focus();
}

export function draw() {
  const { counts, retraining } = server.status, running = retraining?.state === "running";
  const obstacle = server.pending ? "" : server.status.obstacle; // the verdict on its way may be the first
  watched = running || (watched && retraining.state === "failed");
  const run = watched ? retraining : null, failed = run?.state === "failed";
  let title = `${verb} on the verdicts so far`;
  let text = obstacle || `This learns from ${counts.yes} yes and ${count(counts.no, "no verdict")}, writes a new model file, and decodes the recordings with it to rank the candidates. No file is replaced, and you can go on judging meanwhile.`;
  if (running) {
    title = run.step === 1 ? `Step 1 of 2: training ${run.model}` : `Step 2 of 2: decoding into ${run.results}`;
    text = `${run.task ? `${run.task}: ${run.percent}%. ` : ""}${run.seconds} s so far. Close this to go on judging.`;
  } else if (failed) {
    [title, text] = [run.step === 1 ? "Training failed" : `${run.model} was written, but decoding failed`, `${run.error}. Your verdicts are safe.`];
  }
  fill($("h2", dialog), title);
  fill($("#retrain-text"), text);
  dialog.classList.toggle("failed", failed);
  const bar = $("progress", dialog), log = $("pre", dialog), lines = run?.lines.join("\n") ?? "";
  run?.task && run.percent < 100 ? (bar.value = run.percent) : bar.removeAttribute("value");
  if (log.textContent !== lines) fill(log, lines).scrollTop = log.scrollHeight;
  bar.hidden = $("#retrain-stop").hidden = !running;
  log.hidden = !lines;
  const start = $("#retrain-start"), wasHidden = start.hidden;
  start.hidden = running || Boolean(obstacle);
  start.firstChild.data = failed ? "Try again " : "Start ";
  if (dialog.open && wasHidden !== start.hidden) (start.hidden ? $("#retrain-close") : start).focus();
  fill($("#retrain-button span"), running ? `${verb}ing: step ${run.step} of 2…` : failed ? `${verb}ing failed` : verb);
  $("#retrain-button").classList.toggle("no", failed);
}

const send = (path) => afterChanges(() => post(path)).catch((error) => (dialog.close(), warn(error.message)));

$("#retrain-start").addEventListener("click", () => send("retrain"));
$("#retrain-stop").addEventListener("click", () => send("stop"));
