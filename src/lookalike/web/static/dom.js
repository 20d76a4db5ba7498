// Building blocks. Text only ever enters the page as text, never as markup.

import { address, nameOf } from "./api.js";

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function weight(bytes) {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

export const dated = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** An id's readable name, split at its last slash. */
export function partsOf(id) {
  const whole = nameOf(id);
  const slash = whole.lastIndexOf("/");
  return { folder: whole.slice(0, Math.max(0, slash)), name: whole.slice(slash + 1) };
}

/** The key that was pressed, with letters in lower case. Null if it is meant for the browser or for a field. */
export function shortcut(event) {
  const isOther =
    event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input:not([type=checkbox])");
  if (isOther || !event.key) return null;
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

export function showError(error) {
  if (error.name === "AbortError") return;
  $("#error span").textContent = error.message;
  $("#error").hidden = false;
}

export function clearError() {
  $("#error").hidden = true;
}

/** Gives the file, unless the server would refuse it. */
export function checkUpload(file) {
  const most = Number($("#file").dataset.maxBytes);
  if (!file.size) throw new Error(`${file.name} is empty.`);
  if (file.size > most) throw new Error(`${file.name} is over the limit of ${most >> 20} MB. Choose a smaller image.`);
  return file;
}

/** Show a blob in an image, and free the one that it showed before. */
export function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
}

let rescans = 0;

/** A page reuses the picture at an address that it has shown, though the file may have changed. */
export function outdatePictures() {
  rescans += 1;
}

export const pictureAddress = (id, values, path = "thumbnail") => address(path, { id, rescans, ...values });

/** An image of the collection with its name, or else the picture at `source`. With `onclick`, it is a button. */
export function card(
  id,
  { name, source, badge = "", lines = [], isLead = false, side = 256, outline, title, onclick } = {},
) {
  const figure = $("#card").content.firstElementChild.cloneNode(true);
  const [frame, image] = [figure.querySelector(".frame"), figure.querySelector("img")];
  figure.classList.toggle("lead", isLead);
  image.alt = nameOf(id);
  figure.querySelector(".name").textContent = name ?? nameOf(id);
  figure.querySelector(".badge").textContent = badge;
  figure.querySelector("figcaption").append(...lines.map((line) => element("small", {}, line)));
  image.draggable = false;
  image.onerror = () => image.replaceWith(element("span", { className: "muted" }, "no picture"));
  image.src = source ?? pictureAddress(id, { side, outline: outline?.flat().map(Math.round) });
  if (onclick) frame.replaceWith(element("button", { className: "frame", title, onclick }, ...frame.childNodes));
  return figure;
}
