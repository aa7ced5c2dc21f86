// One run's text, by position. When it does not fit, it scrolls to where the run has got to.

import { clamp, countUpTo } from "./search.js";
import { visible } from "./words.js";

const CELL = { legible: 26, widest: 44, padding: 14 };
const TEXT_PX = 12;
const NOTCH_ROOM = 5;
const FRONTIER_SHARE = 0.7;
const LONGEST_LABEL = 24;

export class Strip {
  #drawn = "";
  #offset = 0;
  #stretch = 1;

  constructor(surface, pen, race, run) {
    Object.assign(this, { surface, pen, race, run });
    surface.font(TEXT_PX, 500);
    // The left edge of each cell, and the right edge of the last. Numbered cells are all 1 wide.
    this.edges = new Float64Array(race.tokens + 1);
    for (let index = 0; index < race.tokens; index++) {
      this.edges[index + 1] =
        this.edges[index] + (run.hasText ? this.#textWidth(run.commits[index]) : 1);
    }
  }

  draw(transport, { committed, drafted, dropped }, inspected, onlyTimeMoved) {
    const { surface, pen, race, run, edges } = this;
    this.#place(transport);
    const state = [committed, drafted.length, this.#offset].join();
    if (onlyTimeMoved && state === this.#drawn) return;
    this.#drawn = state;
    const ahead = new Map([
      ...dropped.map((draft) => [draft.first, { kind: "dropped", text: draft.text }]),
      ...drafted.map((draft) => [draft.first, { kind: "drafted", text: draft.text }]),
    ]);
    surface.clear();
    surface.font(run.hasText || this.#stretch >= CELL.legible ? TEXT_PX : 10, 500);
    const last = Math.min(this.#positionAt(surface.width), race.tokens);
    for (let position = this.#positionAt(0); position <= last; position++) {
      const left = edges[position - 1] * this.#stretch - this.#offset;
      const right = edges[position] * this.#stretch - this.#offset;
      const token = position <= committed ? run.commits[position - 1] : ahead.get(position);
      const isLit = inspected && inspected.first <= position && position <= inspected.last;
      const label =
        right - left < 14
          ? ""
          : run.hasText
            ? this.#fitted(token?.text ?? "", right - left)
            : `${position}`;
      const emphasis = isLit ? "lit" : inspected?.spans.size ? "faded" : "";
      pen.draw(
        token?.kind ?? "empty",
        left,
        right,
        NOTCH_ROOM,
        surface.height - NOTCH_ROOM - 1,
        label,
        emphasis,
      );
      if (race.pattern[position - 1] === "0" && run.algorithm !== "plain" && right - left > 4) {
        pen.notch((left + right) / 2, 0, Math.min(3, (right - left) / 2));
      }
    }
  }

  positionAt([across]) {
    const position = this.#positionAt(across * this.surface.width);
    return position >= 1 && position <= this.race.tokens ? position : null;
  }

  #positionAt(x) {
    return countUpTo(this.edges, (x + this.#offset) / this.#stretch);
  }

  #place({ zoom, timeMs, fromMs, toMs }) {
    const { surface, run, edges } = this;
    const fit = Math.min(surface.width / edges.at(-1), CELL.widest);
    this.#stretch = run.hasText ? 1 : clamp(CELL.legible, fit, fit * zoom) || 1;
    const frontier = edges[run.committedAt(clamp(timeMs, fromMs, toMs))] * this.#stretch;
    this.#offset = clamp(
      frontier - surface.width * FRONTIER_SHARE,
      0,
      edges.at(-1) * this.#stretch - surface.width,
    );
  }

  #textWidth(commit) {
    if (!commit) return CELL.widest;
    const { width } = this.surface.context.measureText(
      visible(commit.text).slice(0, LONGEST_LABEL),
    );
    return Math.max(width + CELL.padding, CELL.legible);
  }

  /** A cell is as wide as its final token, so a wrong draft may need shortening. */
  #fitted(text, room) {
    const whole = visible(text);
    const fits = (label) => this.surface.context.measureText(label).width < room - 5;
    if (fits(whole)) return whole;
    const letters = [...whole].slice(0, LONGEST_LABEL);
    while (letters.length && !fits(`${letters.join("")}…`)) letters.pop();
    return `${letters.join("")}…`;
  }
}
