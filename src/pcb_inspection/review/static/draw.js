// Draw a region on the golden board. It starts round the false call.

const holder = document.querySelector("#drawing"), map = holder.querySelector("svg");
const region = map.appendChild(document.createElementNS(map.namespaceURI, "rect"));
const LEAST_PX = 4;
let start = null;

function place(x1, y1, x2, y2) {
  const box = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)].map(Math.round);
  const shape = { class: "region", x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] };
  if (Math.min(shape.width, shape.height) < LEAST_PX) return;
  for (const [name, value] of Object.entries(shape)) region.setAttribute(name, value);
  document.querySelector("[name=box_xyxy]").value = JSON.stringify(box);
}

function pointOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  return [x, y];
}

map.addEventListener("pointerdown", (event) => {
  event.preventDefault();
  map.setPointerCapture(event.pointerId);
  start = pointOf(event);
});
map.addEventListener("pointermove", (event) => start && place(...start, ...pointOf(event)));
map.addEventListener("lostpointercapture", () => (start = null));

const [x1, y1, x2, y2] = JSON.parse(holder.dataset.box);
const margin = 8 + 0.2 * Math.max(x2 - x1, y2 - y1); // its shadow and its solder differ too
place(x1 - margin, y1 - margin, x2 + margin, y2 + margin);
