// Requests to the server. Changes go one at a time, in order, and each can be undone.

const STOPPED = "birdhmm review has stopped. Run the same command again, and open the address that it prints.";
const UNDO_KEY = `undo ${location.pathname}`;

/** `status` is the session's, from the latest answer. Each new one is announced as a "status" event. */
export const server = Object.assign(new EventTarget(), { status: null, pending: 0 });
const undoable = JSON.parse(sessionStorage.getItem(UNDO_KEY) ?? "[]"); // this tab's own, kept over a reload
let changes = Promise.resolve();

async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (!response || response.status === 403) throw Object.assign(new Error(STOPPED), { stopped: true });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.status) {
    server.status = answer.status;
    server.dispatchEvent(new Event("status"));
  }
  return answer;
}

export const get = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);
export const post = (path, body = {}) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), keepalive: true });

/** Run `work` once every change made so far has been saved or has failed. */
export const afterChanges = (work) => changes.then(work);

function inTurn(work) {
  server.pending += 1;
  const done = changes.then(work).finally(() => {
    server.pending -= 1;
    sessionStorage.setItem(UNDO_KEY, JSON.stringify(undoable));
    server.dispatchEvent(new Event("status"));
  });
  changes = done.catch(() => {});
  server.dispatchEvent(new Event("status"));
  return done;
}

/** Save a change. `place` is what `undo` will give back, and its `view` says whose change it is. */
export const change = (path, body, place) =>
  inTurn(async () => {
    const answer = await post(path, body);
    undoable.push({ ...place, number: answer.undo });
    return answer;
  });

/** Undo a view's last change. Resolves to its place, or to null if there is none. */
export const undo = (view) =>
  inTurn(async () => {
    const last = undoable.findLastIndex((place) => place.view === view);
    if (last < 0) return null;
    const [place] = undoable.splice(last, 1);
    await post(`undo/${place.number}`);
    return place;
  });

addEventListener("beforeunload", (event) => server.pending && event.preventDefault());
