// The lists of what was set aside and what was dismissed, each with a way back.

import { get, latestOnly, nameOf } from "./api.js";
import { $, card, counted, dated, element, partsOf, weight } from "./dom.js";
import { heldPicture, onChange, restore, state, undismiss } from "./review.js";

const PAGE = 60;
const nextSignal = latestOnly();
/** The overview that the list on the page goes with, and how much of that list is wanted. */
let shown = { overview: null, count: PAGE };

function small(id, lines, source) {
  const { folder, name } = partsOf(id);
  return card(id, { name, source, lines: [folder && `in ${folder}`, ...lines].filter(Boolean) });
}

function runPanel(run) {
  const button = (label, id) =>
    element("button", { onclick: () => restore(run.run, id), disabled: Boolean(state.overview.why_not_move) }, label);
  const cards = run.files.map(({ id, bytes }) => {
    const figure = small(id, [weight(bytes)], heldPicture(run.run, id));
    figure.append(element("div", { className: "actions" }, button("Bring back", id)));
    return figure;
  });
  const title = element("h2", {}, `${counted(run.count, "file")}, ${weight(run.bytes)}`);
  const remark = element(
    "p",
    { className: "muted" },
    `Set aside on ${dated(run.started)}, in ${run.folders.join(" and ")}`,
  );
  const heading = element(
    "div",
    { className: "heading" },
    element("div", {}, title, remark),
    run.count > 1 ? button("Bring them all back") : "",
  );
  return element("section", { className: "panel" }, heading, element("div", { className: "grid" }, ...cards));
}

function pairPanel({ keep, copy }) {
  const button = element(
    "button",
    { onclick: () => undismiss(keep, copy), ariaLabel: `Undo for ${nameOf(copy)}` },
    "Undo",
  );
  const heading = element(
    "div",
    { className: "heading" },
    element("span", { className: "muted" }, "Not duplicates"),
    button,
  );
  return element(
    "section",
    { className: "panel pair" },
    heading,
    element("div", { className: "strip" }, small(keep, []), small(copy, [])),
  );
}

async function show(count) {
  const { list, similar } = state.filter;
  shown = { overview: state.overview, count };
  const signal = nextSignal();
  if (!state.overview || !["aside", "dismissed"].includes(list)) return $("#decided").replaceChildren();
  const { total, runs, pairs } = await get(list, { count, similar }, { signal });
  const panels = runs?.map(runPanel) ?? pairs.map(pairPanel);
  const nothing = runs ? "Nothing is set aside." : "Nothing has been dismissed.";
  const more = element("button", { onclick: () => show(4 * count) }, `Show more of the ${total.toLocaleString("en")}`);
  $("#decided").replaceChildren(
    ...panels,
    total ? "" : element("p", { className: "muted" }, nothing),
    total > count ? more : "",
  );
}

onChange(() => {
  if (state.overview !== shown.overview) show(state.overview ? shown.count : PAGE);
});
