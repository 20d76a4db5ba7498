// Two images of a group, large and aligned, with their differences marked.

import { get, latestOnly, nameOf } from "./api.js";
import { $, counted, dated, element, partsOf, shortcut, weight } from "./dom.js";
import { actionsOn, isListed, isPresent, onChange, state, undo } from "./review.js";
import { ARROWS, Layer, Viewer } from "./viewer.js";

// A held arrow key passes through many pairs, and the server should compare only the last.
const SETTLE_MILLISECONDS = 120;
const BUTTONS = {
  n: "next-place",
  m: "marks",
  f: "flick",
  s: "side-by-side",
  "-": "zoom-out",
  "+": "zoom-in",
  "=": "zoom-in",
  0: "fit",
  1: "real-pixels",
};
const dialog = $("#comparison");
const sides = [...$("#sides").children];
const viewer = new Viewer([...$("#panes").children]);
const nextSignal = latestOnly();

/** `ids` are the two images, `front` is the one that keys decide about, and `found` is the server's comparison. */
const view = {
  key: null,
  ids: [],
  front: 1,
  found: null,
  layers: [],
  place: -1,
  isSideBySide: innerWidth > 760,
  hasMarks: true,
};
/** The list that opened the dialog: `step(key, direction)` gives the next `{ key, id }`, and `onclose` takes the last. */
let list;

export function badgeOf({ state, kind }) {
  return { keep: "keeper", spare: "spare", aside: "set aside", dismissed: "not a duplicate" }[state] ?? kind;
}

export function actionButtons(group, image, { showsKeys = false, after } = {}) {
  const buttons = actionsOn(group, image).map(({ label, key, run }) => {
    function onclick(event) {
      // The second half of a double click would land on the next image's button.
      if (event.detail > 1) return;
      run();
      after?.(key);
    }
    return element("button", { onclick }, label, ...(key && showsKeys ? [element("kbd", {}, key.toUpperCase())] : []));
  });
  return element("div", { className: "actions" }, ...buttons);
}

const currentGroup = () => state.groups.get(view.key);

/** What was done to the second image to line it up, which would otherwise hide that it is mirrored or turned. */
function turning({ matrix: [[a, b], [c, d]] }) {
  const isMirrored = a * d < b * c;
  const degrees = Math.abs(Math.round((Math.atan2(c - b, a + d) * 180) / Math.PI));
  return isMirrored ? "mirrored, to line up" : degrees && `turned by ${degrees}°, to line up`;
}

function finding({ is_aligned, differs_widely, has_other_tones, place_count, places }) {
  if (!is_aligned) return "The two do not line up, so nothing is marked.";
  if (differs_widely) return "They differ nearly everywhere, so nothing is marked.";
  const tones = has_other_tones ? " Their tones or colours differ throughout." : "";
  if (!place_count) return `No difference stands out where they overlap.${tones}`;
  const marked = place_count > places.length ? `; the plainest ${places.length} are marked` : "";
  return view.place < 0
    ? `They differ in ${counted(place_count, "place")}${marked}.${tones}`
    : `Difference ${view.place + 1} of ${places.length}.`;
}

function drawSide(side, at) {
  const group = currentGroup();
  const image = group.images.find(({ id }) => id === view.ids[at]);
  const options = group.images.map((each) => {
    const properties = { selected: each === image, disabled: !isPresent(each) };
    return element("option", properties, `${partsOf(each.id).name} (${badgeOf(each)})`);
  });
  side.firstElementChild.replaceChildren(...options);
  const { taken, modified } = view.found?.images[at] ?? {};
  const facts = [
    ["Folder", partsOf(image.id).folder || "the top folder"],
    ["Pixels", `${image.width}×${image.height}`],
    ["Size", image.bytes && weight(image.bytes)],
    ["Taken", taken && dated(taken)],
    ["Changed", modified && dated(modified)],
    ["Shown", at && view.found && turning(view.found)],
  ];
  const known = facts
    .filter(([, value]) => value)
    .map(([name, value]) => element("span", {}, element("small", {}, name), " ", element("bdi", {}, value)));
  const buttons = actionButtons(group, image, { showsKeys: at === view.front, after: (key) => goOn(key, at) });
  side.lastElementChild.replaceChildren(
    element("p", { className: "facts" }, ...known),
    element("p", {}, nameOf(image.reason)),
    buttons,
  );
  side.classList.toggle("front", at === view.front);
  side.ariaBusy = String(state.busy.has(image.id));
}

function drawFacts() {
  const hadFocus = dialog.contains(document.activeElement);
  sides.forEach(drawSide);
  if (hadFocus && !dialog.contains(document.activeElement)) dialog.focus();
}

function draw() {
  const { found, layers, front, isSideBySide, hasMarks } = view;
  dialog.classList.toggle("single", !isSideBySide);
  $("#side-by-side").ariaPressed = String(isSideBySide);
  $("#marks").ariaPressed = String(hasMarks);
  $("#next-place").disabled = $("#marks").disabled = !found?.places.length;
  $("#panes").firstElementChild.dataset.label = isSideBySide ? "" : partsOf(view.ids[found ? front : 0]).name;
  if (found) $("#finding").textContent = finding(found);
  const panes = isSideBySide ? layers.map((layer) => [layer]) : [front ? layers.toReversed() : layers];
  viewer.show(panes, hasMarks ? found?.places : []);
  drawFacts();
}

async function showPair(key, ids) {
  // While the first image stays, so does the place that the user has zoomed to.
  const isSameFrame = key === view.key && ids[0] === view.ids[0];
  const { width, height } = state.groups.get(key).images.find(({ id }) => id === ids[0]);
  const first = isSameFrame ? view.layers[0] : new Layer(ids[0], width, height);
  const signal = nextSignal();
  Object.assign(view, { key, ids, front: 1, found: null, layers: [first], place: -1 });
  $("#finding").textContent = "Lining them up…";
  if (!isSameFrame) viewer.fit();
  draw();
  await new Promise((resume) => setTimeout(resume, SETTLE_MILLISECONDS));
  try {
    const found = await get("compare", { first: ids[0], second: ids[1] }, { signal });
    change({ found, layers: [first, new Layer(ids[1], found.images[1].width, found.images[1].height, found.matrix)] });
  } catch (error) {
    if (!signal.aborted) $("#finding").textContent = nameOf(error.message);
  }
}

/** The image beside the group's first other one, which is its keeper as a rule. */
function showBesideKeeper(key, id) {
  const present = state.groups
    .get(key)
    .images.filter(isPresent)
    .map((image) => image.id);
  const second = present.indexOf(id) > 0 ? id : (present[1] ?? present[0]);
  return showPair(key, [present[0] ?? id, second ?? id]);
}

export function compare(key, id, opener) {
  list = opener;
  view.key = null;
  dialog.showModal();
  dialog.focus();
  return showBesideKeeper(key, id);
}

async function stepGroup(direction) {
  const next = await list.step(view.key, direction);
  if (next && dialog.open) showBesideKeeper(next.key, next.id);
}

function stepImage(direction) {
  const others = currentGroup().images.filter(
    (image) => image.id === view.ids[1] || (isPresent(image) && image.id !== view.ids[0]),
  );
  const place = others.findIndex(({ id }) => id === view.ids[1]);
  if (others.length > 1) showPair(view.key, [view.ids[0], others.at((place + direction) % others.length).id]);
}

/** After the decision with this key about one side, on to the next image that waits for one. */
function goOn(key, at) {
  if (!key || key === "k") return;
  const images = currentGroup().images;
  const later = images.slice(images.findIndex(({ id }) => id === view.ids[1]) + 1);
  const next = key !== "o" && later.find((image) => isListed(image) && image.id !== view.ids[0]);
  if (key !== "o" && !at) showBesideKeeper(view.key, view.ids[1]);
  else if (next) showPair(view.key, [view.ids[0], next.id]);
  else stepGroup(1);
}

function change(values) {
  Object.assign(view, values);
  draw();
}

function press(key, event) {
  const arrow = ARROWS[key];
  const image = currentGroup().images.find(({ id }) => id === view.ids[view.front]);
  const action = actionsOn(currentGroup(), image).find((each) => each.key === key);
  if (arrow && event.shiftKey) viewer.nudge(key);
  else if (arrow?.[0]) stepImage(arrow[0]);
  else if (arrow) stepGroup(arrow[1]);
  else if (BUTTONS[key]) $(`#${BUTTONS[key]}`).click();
  else if (key === "u" && !event.repeat) undo();
  else if (action && !event.repeat && view.found && !state.busy.has(image.id)) {
    action.run();
    goOn(key, view.front);
  } else return;
  event.preventDefault();
}

sides.forEach((side, at) => {
  side.firstElementChild.onchange = ({ target }) => {
    showPair(view.key, view.ids.with(at, currentGroup().images[target.selectedIndex].id));
    dialog.focus();
  };
});
$("#next-place").onclick = () => {
  change({ place: (view.place + 1) % view.found.places.length });
  viewer.reveal(view.found.places[view.place]);
};
$("#marks").onclick = () => change({ hasMarks: !view.hasMarks });
$("#flick").onclick = () => change({ isSideBySide: false, front: 1 - view.front });
$("#side-by-side").onclick = () => change({ isSideBySide: !view.isSideBySide, front: 1 });
$("#zoom-in").onclick = () => viewer.step(1);
$("#zoom-out").onclick = () => viewer.step(-1);
$("#fit").onclick = () => viewer.fit();
$("#real-pixels").onclick = () => viewer.zoom(1 / viewer.magnification);
$("#close-comparison").onclick = () => dialog.close();
viewer.onchange = () => ($("#magnification").textContent = `${Math.round(100 * viewer.magnification)}%`);
dialog.onclose = () => {
  nextSignal();
  list.onclose(view.key, view.ids[1]);
};
addEventListener("keydown", (event) => dialog.open && press(shortcut(event), event));
onChange(() => {
  if (!dialog.open) return;
  const ids = currentGroup()?.images.map((image) => image.id) ?? [];
  if (view.ids.every((id) => ids.includes(id))) drawFacts();
  else dialog.close();
});
