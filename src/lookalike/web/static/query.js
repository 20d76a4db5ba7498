// The query: an image of the collection, an upload or a drawing, and a region of it.

import { latestOnly, nameOf, send } from "./api.js";
import { $, checkUpload, clearError, showBlob } from "./dom.js";
import { clearPad, onStroke } from "./pad.js";

const LEAST_DRAG = 6;
const regionInputs = [...document.querySelectorAll("#region input")];
const nextSignal = latestOnly();
let listener;
let size;
let paper;

/** `{ id }` or `{ body }`, with an optional `region` of [x, y, width, height]. Null before there is one. */
export let query = null;

export function onQuery(action) {
  listener = action;
}

export function offerDrawing(ground) {
  paper = ground;
  $("#draw").hidden = !paper || !$("#drawing").hidden;
}

function setQuery(value) {
  query = value;
  const region = query?.region;
  $("#box").hidden = $("#whole").hidden = !region;
  if (region) placeBox(region);
  listener();
}

function showPanel(name) {
  for (const panel of ["dropzone", "query", "drawing"]) $(`#${panel}`).hidden = panel !== name;
  $("#region").hidden = name !== "query";
  $("#clear").hidden = name === "dropzone";
  offerDrawing(paper);
}

// The server draws the preview, so that it shows any format, turned as the search sees it.
async function choose(source, name) {
  clearError();
  const options = { body: source.body, signal: nextSignal() };
  const response = await send("POST", "thumbnail", { id: source.id, side: 640 }, options);
  showBlob($("#stage img"), await response.blob());
  size = response.headers.get("X-Full-Size").split(",").map(Number);
  $("#query-name").textContent = name;
  showPanel("query");
  setRegion(null, source);
  scrollTo({ top: 0 });
}

export const chooseImage = (id) => choose({ id }, nameOf(id));

async function chooseFile(file) {
  if (!file) return;
  checkUpload(file);
  location.hash = "#search";
  await choose({ body: file }, file.name);
}

function placeBox([x, y, width, height]) {
  const share = (length, axis) => `${(100 * length) / size[axis]}%`;
  Object.assign($("#box").style, {
    left: share(x, 0),
    top: share(y, 1),
    width: share(width, 0),
    height: share(height, 1),
  });
}

function setRegion(region, source = query) {
  (region ?? [0, 0, ...size]).forEach((value, part) => (regionInputs[part].value = value));
  setQuery({ ...source, region });
}

const clamped = (value, low, high) => Math.max(low, Math.min(high, Math.round(value)));

function inside([x, y, width, height]) {
  [x, y] = [clamped(x, 0, size[0] - 1), clamped(y, 0, size[1] - 1)];
  return [x, y, clamped(width, 1, size[0] - x), clamped(height, 1, size[1] - y)];
}

function regionBetween(...events) {
  const frame = $("#stage").getBoundingClientRect();
  const xs = events.map((event) => clamped(((event.clientX - frame.left) / frame.width) * size[0], 0, size[0]));
  const ys = events.map((event) => clamped(((event.clientY - frame.top) / frame.height) * size[1], 0, size[1]));
  return inside([Math.min(...xs), Math.min(...ys), Math.abs(xs[1] - xs[0]), Math.abs(ys[1] - ys[0])]);
}

$("#stage").onpointerdown = (start) => {
  if (start.button) return;
  const stage = $("#stage");
  stage.setPointerCapture(start.pointerId);
  stage.onpointermove = (event) => {
    $("#box").hidden = false;
    placeBox(regionBetween(start, event));
  };
  stage.onpointerup = stage.onpointercancel = (end) => {
    stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
    const isDrag = Math.min(Math.abs(end.clientX - start.clientX), Math.abs(end.clientY - start.clientY)) >= LEAST_DRAG;
    setRegion(isDrag && end.type === "pointerup" ? regionBetween(start, end) : null);
  };
};
$("#region").onchange = () => setRegion(inside(regionInputs.map((input) => Number(input.value))));
$("#whole button").onclick = () => setRegion(null);

function startAfresh(panel) {
  nextSignal();
  clearPad(paper);
  showPanel(panel);
  setQuery(null);
}

$("#draw").onclick = () => startAfresh("drawing");
$("#clear").onclick = () => startAfresh($("#drawing").hidden || !query ? "dropzone" : "drawing");
onStroke((body) => setQuery({ body }));

$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  chooseFile(target.files[0]);
  target.value = "";
};
addEventListener("paste", (event) => chooseFile(event.clipboardData.files[0]));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  chooseFile(event.dataTransfer.files[0]);
});
