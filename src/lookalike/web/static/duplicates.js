// The Duplicates tab: groups of copies, each led by the image to keep.

import { address, get, latestOnly, post } from "./api.js";
import { $, card, counted, element } from "./dom.js";

const nextSignal = latestOnly();

function weight(bytes) {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

const dimensions = ({ width, height, bytes }) => `${width}×${height}${bytes ? `, ${weight(bytes)}` : ""}`;

function copyCard(group, copy) {
  const verdict = `${copy.is_spare ? "Spare" : "Stays"}: ${copy.reason}`;
  const figure = card(copy.id, { badge: copy.kind, lines: [dimensions(copy), verdict] });
  const button = element("button", {}, "Not a duplicate");
  button.onclick = async () => {
    const { dismissed } = await post("dismiss", { keep: group.keep, copy: copy.id, undo: figure.matches(".dismissed") });
    figure.classList.toggle("dismissed", dismissed);
    button.textContent = dismissed ? "Dismissed. Undo" : "Not a duplicate";
  };
  figure.querySelector("figcaption").append(button);
  return figure;
}

function groupPanel(group) {
  const keep = card(group.keep, { badge: "keep", lines: [dimensions(group)], isLead: true });
  const strip = element("div", { className: "strip" }, keep, ...group.copies.map((copy) => copyCard(group, copy)));
  const panel = element("section", { className: "panel" }, strip);
  const hidden = group.total - group.copies.length;
  if (hidden) panel.append(element("p", { className: "muted" }, `${counted(hidden, "more image")}: see the exported list.`));
  return panel;
}

async function showMore() {
  const similar = $("#similar").checked;
  $("#more-groups").hidden = true;
  $("#export-duplicates").href = address("duplicates.csv", { similar });
  const start = $("#groups").children.length;
  const { total, spare, spare_bytes, groups } = await get("duplicates", { similar, start }, { signal: nextSignal() });
  $("#groups").append(...groups.map(groupPanel));
  $("#more-groups").hidden = start + groups.length >= total;
  $("#export-duplicates").hidden = !total;
  $("#duplicates-summary").textContent = total
    ? `${counted(total, "group")}, each led by the best image to keep. ` +
      `${counted(spare, "spare file")} can go with nothing lost, which frees ${weight(spare_bytes)}.`
    : "No duplicates: every image is the only one of its kind.";
}

export async function load() {
  $("#groups").replaceChildren();
  $("#export-duplicates").hidden = true;
  $("#duplicates-summary").textContent = "Looking for copies…";
  await showMore().catch((error) => {
    if (error.name !== "AbortError") $("#duplicates-summary").textContent = "The search for copies failed.";
    throw error;
  });
}

$("#similar").onchange = load;
$("#more-groups").onclick = showMore;
