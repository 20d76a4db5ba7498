// The frame of the page: tabs, the state of the index, and errors.

import { get, nameOf, nameRoots, post } from "./api.js";
import { $, clearError, counted, element, outdatePictures, showError } from "./dom.js";
import * as duplicates from "./duplicates.js";
import * as judge from "./judge.js";
import * as search from "./search.js";
import * as spot from "./spot.js";

const POLL_MILLISECONDS = 500;
const views = { search, spot, duplicates, judge };
const loaded = new Set();
let status = { ready: false };

async function showView() {
  const current = Object.keys(views).find((name) => location.hash === `#${name}`) ?? "search";
  for (const name of Object.keys(views)) {
    $(`#${name}`).hidden = name !== current || !status.images;
    $(`nav [href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  if (status.images && !loaded.has(current)) {
    loaded.add(current);
    await views[current].load(status).catch((error) => {
      loaded.delete(current);
      throw error;
    });
  }
}

function showProgress({ progress, ready, error }) {
  const bar = $("#progress progress");
  $("#progress").hidden = !progress && (ready || Boolean(error));
  $("#progress").classList.toggle("floating", ready);
  if (progress) {
    const [done, total] = [progress.done, progress.total].map((count) => count.toLocaleString("en"));
    $("#progress span").textContent = `${progress.stage}: ${done} of ${total}`;
    Object.assign(bar, { max: progress.total, value: progress.done });
  } else {
    $("#progress span").textContent = "Reading the collection…";
    bar.removeAttribute("value");
  }
}

function showCollection(fresh) {
  status = fresh;
  if (status.error) showError(new Error(`Cannot index: ${status.error}. Put that right, then press Rescan.`));
  if (!status.ready) return;
  nameRoots(status.roots);
  $("#image-count").textContent = counted(status.images, "image");
  $("#empty").hidden = status.images > 0;
  $("#skipped").hidden = !status.skipped_count;
  $("#skipped summary").textContent = `${counted(status.skipped_count, "file")} could not be read`;
  $("#skipped ul").replaceChildren(
    ...status.skipped.map((file) => element("li", {}, `${nameOf(file.id)}: ${file.reason}`)),
  );
  $("#other-media").hidden = !status.other_media;
  $("#other-media").textContent = `These files are of types that lookalike does not read: ${status.other_media}.`;
  loaded.clear();
  showView();
}

async function poll() {
  const fresh = document.hidden && status.ready ? null : await get("status").catch(() => null);
  if (fresh) {
    showProgress(fresh);
    if (["ready", "error", "images"].some((fact) => fresh[fact] !== status[fact])) showCollection(fresh);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

$("#rescan").onclick = async () => {
  clearError();
  $("#rescan").disabled = true;
  try {
    const fresh = await post("update");
    outdatePictures();
    showCollection(fresh);
  } finally {
    $("#rescan").disabled = false;
  }
};
$("#error button").onclick = clearError;
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  showError(event.reason);
});
addEventListener("hashchange", () => {
  clearError();
  showView();
});
showView();
poll();
