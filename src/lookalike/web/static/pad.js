// A pad for drawing a character, on the same ground as the collection's glyphs.

import { $ } from "./dom.js";

const pad = $("#pad");
const pen = pad.getContext("2d");

export function clearPad(paper) {
  const [ground, ink] = paper === "dark" ? ["black", "white"] : ["white", "black"];
  Object.assign(pen, { fillStyle: ground, strokeStyle: ink, lineWidth: pad.width / 14, lineCap: "round" });
  pen.fillRect(0, 0, pad.width, pad.height);
}

function drawLine(from, to) {
  const frame = pad.getBoundingClientRect();
  const scale = pad.width / frame.width;
  pen.beginPath();
  for (const event of [from, to]) pen.lineTo((event.clientX - frame.left) * scale, (event.clientY - frame.top) * scale);
  pen.stroke();
}

/** After each stroke, `action` gets the drawing as a PNG. */
export function onStroke(action) {
  pad.onpointerdown = (last) => {
    pad.setPointerCapture(last.pointerId);
    pad.onpointermove = (event) => {
      drawLine(last, event);
      last = event;
    };
    pad.onpointerup = pad.onpointercancel = () => {
      pad.onpointermove = pad.onpointerup = pad.onpointercancel = null;
      pad.toBlob(action);
    };
  };
}
