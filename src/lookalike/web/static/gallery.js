// The collection's images, a screenful at a time.

import { get, latestOnly } from "./api.js";
import { $, card } from "./dom.js";

const PAGE = 60;

/** Works the elements whose ids start with `prefix`. Gives a function that shows a collection of so many images. */
export function gallery(prefix, title, choose) {
  const part = (name) => $(`#${prefix}${name}`);
  const nextSignal = latestOnly();
  let pages = 1;

  async function showPage(step = 0) {
    const page = Math.max(1, Math.min(pages, (Math.round(part("page").value) || 1) + step));
    const { ids } = await get("images", { start: (page - 1) * PAGE, count: PAGE }, { signal: nextSignal() });
    part("gallery").replaceChildren(...ids.map((id) => card(id, { title, onclick: () => choose(id) })));
    part("page").value = page;
    part("previous").disabled = page === 1;
    part("next").disabled = page === pages;
    return ids;
  }

  part("page").onchange = () => showPage();
  part("previous").onclick = () => showPage(-1);
  part("next").onclick = () => showPage(1);
  return (images) => {
    pages = Math.ceil(images / PAGE);
    part("pages").textContent = pages.toLocaleString("en");
    part("pager").hidden = pages === 1;
    return showPage();
  };
}
