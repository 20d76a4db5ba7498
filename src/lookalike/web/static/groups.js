// The list of groups, and the keys that move through it.

import { nameOf } from "./api.js";
import { actionButtons, badgeOf, compare } from "./compare.js";
import { $, card, counted, element, partsOf, shortcut, weight } from "./dom.js";
import {
  actionsOn,
  heldPicture,
  isListed,
  isPresent,
  keysLeft,
  loadMore,
  loadWhole,
  MOST_IMAGES,
  onChange,
  state,
} from "./review.js";

// More groups are fetched when the cursor comes this near to the last.
const LOOK_AHEAD = 10;
/** By key: `{ group, panel }`, as last drawn. */
const drawn = new Map();
let cursor = null;

const panelOf = (key) => drawn.get(key)?.panel;
const firstOpen = (group) => group.images.find(isListed) ?? group.images[1] ?? group.images[0];

function imageCard(group, image) {
  const { folder, name } = partsOf(image.id);
  const facts = `${image.width}×${image.height}${image.bytes ? `, ${weight(image.bytes)}` : ""}`;
  const lines = [folder && `in ${folder}`, facts, isPresent(image) && nameOf(image.reason)].filter(Boolean);
  const onclick = () => isPresent(image) && compare(group.key, image.id, { step, onclose: moveTo });
  const options = {
    name,
    lines,
    badge: badgeOf(image),
    isLead: image.state === "keep",
    side: 400,
    title: "Compare large",
    onclick,
  };
  const figure = card(image.id, { ...options, source: image.run && heldPicture(image.run, image.id) });
  figure.classList.add(`is-${image.state}`);
  figure.append(actionButtons(group, image));
  figure.addEventListener("focusin", () => setCursor(group.key, image.id));
  return figure;
}

function groupPanel(group) {
  const amounts = [
    group.review_bytes && `${weight(group.review_bytes)} to review`,
    group.spare_bytes && `${weight(group.spare_bytes)} spare`,
  ];
  const remark =
    group.present > 1 ? [counted(group.present, "image"), ...amounts].filter(Boolean).join(" · ") : "Settled";
  const strip = element("div", { className: "strip" }, ...group.images.map((image) => imageCard(group, image)));
  const panel = element(
    "section",
    { className: "panel", hidden: !group.total },
    element("p", { className: "muted" }, remark),
    strip,
  );
  const hidden = group.total - group.images.length;
  if (hidden && group.images.length >= MOST_IMAGES)
    panel.append(element("p", {}, `The exported list has ${counted(hidden, "more image")}.`));
  else if (hidden)
    panel.append(element("button", { onclick: () => loadWhole(group) }, `Show ${counted(hidden, "more image")}`));
  panel.dataset.key = group.key;
  return panel;
}

function figureOf(key, id) {
  const place = drawn.get(key)?.group.images.findIndex((image) => image.id === id);
  return panelOf(key)?.querySelectorAll(".card")[place];
}

function setCursor(key, id) {
  cursor = { key, id };
  $("#groups .current")?.classList.remove("current");
  figureOf(key, id)?.classList.add("current");
}

function moveTo(key, id) {
  setCursor(key, id);
  figureOf(key, id)?.querySelector(".frame").focus({ preventScroll: true });
  figureOf(key, id)?.scrollIntoView({ block: "nearest" });
}

let loading = null;
const more = () => (loading ??= loadMore().finally(() => (loading = null)));

/** The group after or before this one, which is loaded if need be. */
async function step(key, direction) {
  const keys = [...drawn.keys()];
  const isNearEnd = keys.length - keys.indexOf(key) <= LOOK_AHEAD;
  if (direction > 0 && isNearEnd && !state.failure && keysLeft().length) more();
  if (direction > 0 && key === keys.at(-1)) await loading;
  let panel = panelOf(key);
  do panel = direction > 0 ? panel?.nextElementSibling : panel?.previousElementSibling;
  while (panel?.hidden);
  const group = panel && state.groups.get(Number(panel.dataset.key));
  return group ? { key: group.key, id: firstOpen(group).id } : null;
}

async function stepGroup(direction) {
  const next = await step(cursor.key, direction);
  if (next) moveTo(next.key, next.id);
}

function draw() {
  for (const [key, { panel }] of drawn) {
    if (state.groups.has(key)) continue;
    panel.remove();
    drawn.delete(key);
  }
  for (const [key, group] of state.groups) {
    if (drawn.get(key)?.group === group) continue;
    const [old, panel] = [panelOf(key), groupPanel(group)];
    const hadFocus = old?.contains(document.activeElement);
    if (old) old.replaceWith(panel);
    else $("#groups").append(panel);
    drawn.set(key, { group, panel });
    if (cursor?.key === key) setCursor(key, cursor.id);
    if (hadFocus) figureOf(key, cursor.id)?.querySelector(".frame").focus({ preventScroll: true });
  }
  for (const figure of document.querySelectorAll("#groups [aria-busy=true]")) figure.ariaBusy = null;
  if (!state.busy.size) return;
  for (const [key, { group }] of drawn) {
    for (const { id } of group.images) if (state.busy.has(id)) figureOf(key, id).ariaBusy = "true";
  }
}

function press(key, event) {
  const group = state.groups.get(cursor?.key);
  const place = group?.images.findIndex((image) => image.id === cursor.id) ?? -1;
  if (place < 0) {
    const start = group?.total ? group : [...state.groups.values()].find((each) => each.total);
    if (!start || !key.startsWith("Arrow")) return;
    event.preventDefault();
    return moveTo(start.key, firstOpen(start).id);
  }
  const [down, right] = [{ ArrowUp: -1, ArrowDown: 1 }[key], { ArrowLeft: -1, ArrowRight: 1 }[key]];
  // A key never decides about an image that has been scrolled out of sight.
  const { top, bottom } = figureOf(group.key, cursor.id).getBoundingClientRect();
  const action = actionsOn(group, group.images[place]).find((each) => each.key === key);
  if (!(down || right || action)) return;
  event.preventDefault();
  if (down) return stepGroup(down);
  if (right || bottom < 0 || top > innerHeight)
    return moveTo(group.key, (group.images[place + (right ?? 0)] ?? cursor).id);
  if (event.repeat || state.busy.has(cursor.id)) return;
  action.run();
  if (key === "k") return;
  const next = key !== "o" && group.images.slice(place + 1).find(isListed);
  return next ? moveTo(group.key, next.id) : stepGroup(1);
}

onChange(draw);
$("#more-groups").addEventListener("click", more);
addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (key && $("#groups").checkVisibility() && !$("dialog[open]")) press(key, event);
});
