// A walk through one queue: the pages seen so far, the place in them, and the page that comes next.

import { afterChanges, get } from "./api.js";

export class Queue {
  pages = []; // of items
  at = 0; // pages.length, while waiting for a page and at the end
  cursor = 0;
  ahead = null; // the server's answer for the next page, once it has come
  total = null;
  left = null;
  #start = 0;
  #coming = null;

  /** `changed` is called whenever a page arrives, and `failed` if one does not. */
  constructor(table, query, changed, failed) {
    Object.assign(this, { table, query, changed, failed });
    this.#fetch();
  }

  get items() {
    return this.pages[this.at] ?? [];
  }

  get item() {
    return this.items[this.cursor];
  }

  get ended() {
    return !this.item && this.ahead?.items.length === 0;
  }

  /** Whether another candidate has confirmed this one's species at its site on its day. */
  isSettled(item) {
    return item.visit !== null && this.pages.flat().some((other) => other !== item && other.visit === item.visit && other.verdict === "yes");
  }

  /** The items that follow the cursor, on this page and the next. */
  get upcoming() {
    return [...this.items.slice(this.cursor + 1), ...(this.pages[this.at + 1] ?? this.ahead?.items ?? [])];
  }

  /** Move by so many places, into the next or the last page if need be. */
  move(by) {
    const cursor = this.cursor + by;
    if (cursor < 0 && this.at > 0) this.turn(-1), (this.cursor = this.items.length - 1);
    else if (cursor >= this.items.length) this.turn(1);
    else this.cursor = Math.max(0, cursor);
  }

  /** Go to the next candidate that has no verdict, or in a queue of judged ones simply to the next. */
  advance() {
    if (this.query.show !== "open") return this.move(1);
    const next = this.items.findIndex((item, n) => n > this.cursor && !item.verdict);
    next < 0 ? this.turn(1) : (this.cursor = next);
  }

  turn(by) {
    if (this.at + by < 0 || this.at + by > this.pages.length) return;
    [this.at, this.cursor] = [this.at + by, 0];
    this.#take();
    if (by > 0 && this.query.show === "open") this.cursor = Math.max(0, this.items.findIndex((item) => !item.verdict));
  }

  /** Take in the server's word on these items. */
  update(items) {
    const known = [...this.pages.flat(), ...(this.ahead?.items ?? [])];
    for (const item of items) known.filter((own) => own.row === item.row).forEach((own) => Object.assign(own, item));
  }

  /** Go to the first of these items. If no page has it, they become one. */
  show(items) {
    const isFirst = (item) => item.row === items[0].row, at = this.pages.findIndex((page) => page.some(isFirst));
    if (at < 0) this.pages.splice(this.at, 0, items.map((item) => ({ visit: null, ...item })));
    else this.at = at;
    this.cursor = this.items.findIndex(isFirst);
  }

  /** Ask again for the next page and the counts, which verdicts may have changed. */
  refresh() {
    return this.#fetch();
  }

  #take() {
    if (this.at < this.pages.length || !this.ahead?.items.length) return;
    const seen = new Set(this.pages.flat().map((item) => item.row));
    const items = this.ahead.items.filter((item) => !this.isSettled(item) && !seen.has(item.row));
    if (items.length) this.pages.push(items);
    [this.#start, this.ahead] = [this.ahead.next, null];
    this.#fetch();
  }

  async #fetch() {
    const coming = (this.#coming = afterChanges(() => get(`${this.table}/page`, { ...this.query, start: this.#start })));
    const answer = await coming.catch(this.failed);
    if (!answer || coming !== this.#coming) return;
    [this.ahead, this.total, this.left] = [answer, answer.total, answer.left];
    this.#take();
    this.changed();
  }
}
