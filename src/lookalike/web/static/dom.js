// Building blocks. Text only ever enters the page as text, never as markup.

import { address, nameOf } from "./api.js";

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function showError(error) {
  if (error.name === "AbortError") return;
  $("#error span").textContent = error.message;
  $("#error").hidden = false;
}

export function clearError() {
  $("#error").hidden = true;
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

/** An image of the collection with its name. With `onclick`, its picture is a button. */
export function card(id, { badge = "", lines = [], isLead = false, side = 256, outline, title, onclick } = {}) {
  const figure = $("#card").content.firstElementChild.cloneNode(true);
  const [frame, image] = [figure.querySelector(".frame"), figure.querySelector("img")];
  figure.classList.toggle("lead", isLead);
  figure.querySelector(".name").textContent = image.alt = nameOf(id);
  figure.querySelector(".badge").textContent = badge;
  figure.querySelector("figcaption").append(...lines.map((line) => element("small", {}, line)));
  image.draggable = false;
  image.onerror = () => image.replaceWith(element("span", { className: "muted" }, "no picture"));
  image.src = address("thumbnail", { id, side, rescans, outline: outline?.flat().map(Math.round) });
  if (onclick) frame.replaceWith(element("button", { className: "frame", title, onclick }, ...frame.childNodes));
  return figure;
}
