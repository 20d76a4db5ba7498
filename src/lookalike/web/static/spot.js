// The Spot tab: drag a box on a page, and step through the places where the same appears.

import { latestOnly, nameOf, post, send } from "./api.js";
import { $, card, checkUpload, clearError, counted, element, pictureAddress, shortcut } from "./dom.js";
import { gallery } from "./gallery.js";
import { Layer, Viewer } from "./viewer.js";

const [FIRST_HITS, MOST_HITS] = [30, 1000];
// A hit is listed in a strip of its line, which is at least this shape and shows this much more than its box.
const [STRIP_WIDTH, STRIP_HEIGHT, STRIP_ROOM] = [370, 84, 1.3];
const BUTTONS = {
  m: "sheet-move",
  "-": "sheet-out",
  "+": "sheet-in",
  "=": "sheet-in",
  0: "sheet-fit",
  ArrowUp: "hit-before",
  ArrowDown: "hit-after",
};
const viewer = new Viewer([$("#sheet-pane")]);
const [nextSpotting, nextSheet] = [latestOnly(), latestOnly()];
const showGallery = gallery("spot-", "Open this page", openPage);

/** `query` is `{ id, region }` or `{ body }`, `sheet` the layer in view, and `place` that of the current hit. */
const state = { query: null, hits: [], k: 0, place: -1, sheet: null };

function drawSheet(id = state.sheet.id, size) {
  if (id !== state.sheet?.id) state.sheet = new Layer(id, ...size);
  const here = state.hits.filter((hit) => hit.id === id);
  $("#sheet-name").textContent = nameOf(id);
  viewer.show(
    [[state.sheet]],
    here.map((hit) => hit.box),
    here.indexOf(state.hits[state.place]),
  );
}

async function openPage(id) {
  const response = await send("GET", "thumbnail", { id }, { signal: nextSheet() });
  state.sheet = null;
  drawSheet(id, response.headers.get("X-Full-Size").split(",").map(Number));
  viewer.fit();
}

function goTo(place) {
  const [hit, figure] = [state.hits[place], $("#spots").children[place]];
  if (!hit) return;
  nextSheet();
  state.place = place;
  $("#spots .current")?.classList.remove("current");
  figure.classList.add("current");
  figure.scrollIntoView({ block: "nearest" });
  $("#spot-summary").textContent = `Hit ${place + 1} of ${state.hits.length}`;
  drawSheet(hit.id, hit.size);
  viewer.reveal(hit.box, 1);
}

/** The part of the page round a hit, as [x, y, width, height]. */
function stripOf({ box: [x, y, width, height], size }) {
  const scale = STRIP_ROOM * Math.max(width / STRIP_WIDTH, height / STRIP_HEIGHT);
  const extent = [STRIP_WIDTH, STRIP_HEIGHT].map((length, axis) => Math.min(size[axis], Math.ceil(length * scale)));
  const centre = [x + width / 2, y + height / 2];
  return [
    ...extent.map((length, axis) => Math.max(0, Math.min(size[axis] - length, Math.round(centre[axis] - length / 2)))),
    ...extent,
  ];
}

function hitCard(hit, place) {
  const region = stripOf(hit);
  const source = pictureAddress(hit.id, { region, side: Math.ceil(STRIP_WIDTH * devicePixelRatio) }, "part");
  const lines = [`score ${hit.score.toLocaleString("en", { maximumSignificantDigits: 3 })}`];
  const figure = card(hit.id, {
    source,
    lines,
    badge: place + 1,
    title: "Show it on its page",
    onclick: () => goTo(place),
  });
  const [frame, mark] = [figure.querySelector(".frame"), element("span", { className: "marked" })];
  ["left", "top", "width", "height"].forEach((name, part) => {
    mark.style[name] = `${(100 * (hit.box[part] - (part < 2 ? region[part] : 0))) / region[2 + (part % 2)]}%`;
  });
  Object.assign(frame.style, {
    aspectRatio: region[2] / region[3],
    maxWidth: `${(STRIP_HEIGHT * region[2]) / region[3]}px`,
  });
  frame.append(mark);
  return figure;
}

function list(query, hits = [], k = 0) {
  Object.assign(state, { query, hits, k, place: -1 });
  $("#spot-start").hidden = Boolean(query);
  $("#spot-found").hidden = !query;
  $("#spots").replaceChildren(...hits.map(hitCard));
  $("#more-spots").hidden = !hits.length || hits.length < k || k === MOST_HITS;
  $("#hit-before").disabled = $("#hit-after").disabled = !hits.length;
  if (state.sheet) drawSheet();
}

async function spot(query, k = FIRST_HITS) {
  const [signal, place] = [nextSpotting(), query === state.query ? state.place : -1];
  clearError();
  if (query !== state.query) list(query);
  $("#spot-summary").textContent = "Looking…";
  try {
    const { hits } = await post("spot", { id: query.id, region: query.region, k }, { body: query.body, signal });
    list(query, hits, k);
    $("#spot-summary").textContent = hits.length ? counted(hits.length, "hit") : "Nothing is like it";
    goTo(place);
  } catch (error) {
    if (!signal.aborted) list(null);
    throw error;
  }
}

function setMoving(isMoving) {
  $("#sheet-move").ariaPressed = String(isMoving);
  viewer.onbox = isMoving ? null : (region) => spot({ id: state.sheet.id, region });
}

export async function load(status) {
  nextSpotting();
  list(null);
  const [first] = await showGallery(status.images);
  await openPage(first);
}

setMoving(false);
$("#sheet-move").onclick = () => setMoving(Boolean(viewer.onbox));
$("#sheet-in").onclick = () => viewer.step(1);
$("#sheet-out").onclick = () => viewer.step(-1);
$("#sheet-fit").onclick = () => viewer.fit();
$("#hit-before").onclick = () => goTo(state.place - 1);
$("#hit-after").onclick = () => goTo(state.place + 1);
$("#more-spots").onclick = () => spot(state.query, Math.min(MOST_HITS, 3 * state.k));
$("#spot-clear").onclick = () => {
  nextSpotting();
  list(null);
};
$("#spot-choose").onclick = () => $("#spot-file").click();
$("#spot-file").onchange = async ({ target }) => {
  const [body] = target.files;
  target.value = "";
  if (body) await spot({ body: checkUpload(body) });
};
addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (!key || !$("#spot").checkVisibility()) return;
  if (event.shiftKey && key.startsWith("Arrow")) viewer.nudge(key);
  else if (BUTTONS[key]) $(`#${BUTTONS[key]}`).click();
  else return;
  event.preventDefault();
});
