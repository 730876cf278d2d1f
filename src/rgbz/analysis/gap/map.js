// The body of a function of `root` and `data`: a map of pictures that pans, zooms and filters.
root.innerHTML = `
  <style>
    .map-choices, .map-keys { display: flex; flex-wrap: wrap; gap: .3rem 1rem; margin: .5rem 0; font-size: .9rem; }
    .map-keys button { margin: .1rem; padding: .1rem .6rem; border: 1px solid #e1e4e9; border-radius: 1rem; background: white; font: inherit; cursor: pointer; }
    .map-keys button[aria-pressed=false] { opacity: .45; text-decoration: line-through; }
    .map-keys i { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; border-radius: 50%; }
    .map-stage { position: relative; }
    .map-stage > canvas { display: block; width: 100%; aspect-ratio: 3 / 2; outline: 1px solid #e1e4e9; cursor: crosshair; }
    .map-tip { position: absolute; width: 140px; padding: 6px; background: #1c1e22; color: white; font-size: .75rem; white-space: pre-line; overflow-wrap: anywhere; pointer-events: none; }
  </style>
  <div class="map-choices"></div><div class="map-keys"></div>
  <div class="map-stage"><canvas></canvas>
    <div class="map-tip" hidden><canvas width="140" height="140"></canvas><div></div></div>
  </div>`;
const [canvas, preview] = root.querySelectorAll("canvas");
const tip = root.querySelector(".map-tip");
const views = new Map(data.views);
const sprites = new Map(data.views.map(([name, view]) => [
  name, Object.assign(new Image(), { onload: () => draw(), src: view.sprite }),
]));
const hidden = Object.fromEntries(Object.keys(data.colours).map(key => [key, new Set()]));
let zoom = 1, left = 0, top = 0, drawn = [];

function choice(title, options, changed) {
  const label = document.createElement("label"), select = document.createElement("select");
  select.append(...options.map(option => new Option(option)));
  select.addEventListener("change", changed);
  label.append(`${title} `, select);
  root.querySelector(".map-choices").append(label);
  return select;
}
const view = choice("View", [...views.keys()], reset);
const space = choice("Space", Object.keys(data.views[0][1].spaces), reset);
const plane = choice("Projection", ["UMAP", "PCA"], reset);
const colour = choice("Colour by", Object.keys(data.colours), () => { listKeys(); draw(); });
const marks = choice("Show", ["thumbnails", "dots"], draw);

function listKeys() {
  const buttonsFor = (key, palette) => palette.map(([name, shade]) => {
    const button = document.createElement("button"), dot = document.createElement("i");
    dot.style.background = shade;
    button.append(...(key === colour.value ? [dot] : []), name);
    button.ariaPressed = !hidden[key].has(name);
    button.addEventListener("click", () => {
      if (!hidden[key].delete(name)) hidden[key].add(name);
      button.ariaPressed = !hidden[key].has(name);
      draw();
    });
    return button;
  });
  root.querySelector(".map-keys").replaceChildren(...Object.entries(data.colours).map(([key, palette]) => {
    const line = document.createElement("div");
    line.append(`${key}: `, ...buttonsFor(key, palette));
    return line;
  }));
}

function paste(pen, i, x, y, size) {
  const sprite = sprites.get(view.value), side = data.thumbnail, across = sprite.width / side;
  if (across) pen.drawImage(sprite, i % across * side, Math.floor(i / across) * side, side, side, x, y, size, size);
}

function draw() {
  const shown = views.get(view.value), palette = new Map(data.colours[colour.value]);
  const width = canvas.clientWidth, height = canvas.clientHeight, margin = 24;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d"), size = Math.min(26 * Math.sqrt(zoom), 72);
  pen.scale(devicePixelRatio, devicePixelRatio);
  drawn = shown.spaces[space.value][plane.value]
    .map(([x, y], i) => ({
      i,
      x: left + zoom * (margin + x / 9999 * (width - 2 * margin)),
      y: top + zoom * (margin + (1 - y / 9999) * (height - 2 * margin)),
    }))
    .filter(({ i }) => Object.entries(hidden).every(([key, names]) => !names.has(shown[key][i])));
  for (const { i, x, y } of drawn) {
    pen.fillStyle = palette.get(shown[colour.value][i]);
    if (marks.value === "thumbnails") {
      pen.fillRect(x - size / 2 - 2, y - size / 2 - 2, size + 4, size + 4);
      paste(pen, i, x - size / 2, y - size / 2, size);
    } else {
      pen.beginPath();
      pen.arc(x, y, 3.5, 0, 2 * Math.PI);
      pen.fill();
      if (shown.real[i]) pen.stroke();
    }
  }
}

function reset() {
  [zoom, left, top] = [1, 0, 0];
  tip.hidden = true;
  draw();
}

function point({ offsetX, offsetY }) {
  const away = ({ x, y }) => Math.hypot(x - offsetX, y - offsetY);
  const [near] = drawn.filter(each => away(each) < 20).sort((a, b) => away(a) - away(b));
  tip.hidden = !near;
  if (!near) return;
  const shown = views.get(view.value), { i } = near;
  paste(preview.getContext("2d"), i, 0, 0, preview.width);
  tip.lastElementChild.textContent = `${shown.source[i]} ${shown.class[i]}\n${shown.image[i]}`;
  tip.style.left = `${offsetX + (offsetX < canvas.clientWidth / 2 ? 16 : -16 - tip.offsetWidth)}px`;
  tip.style.top = `${Math.max(0, Math.min(offsetY, canvas.clientHeight - tip.offsetHeight))}px`;
}

canvas.addEventListener("pointermove", event => {
  if (event.buttons) {
    left += event.movementX;
    top += event.movementY;
    draw();
  }
  point(event);
});
canvas.addEventListener("pointerleave", () => { tip.hidden = true; });
canvas.addEventListener("dblclick", reset);
canvas.addEventListener("wheel", event => {
  if (!event.ctrlKey) return; // a plain scroll belongs to the page
  event.preventDefault();
  const factor = Math.min(Math.max(zoom * Math.exp(-event.deltaY / 200), 1), 40) / zoom;
  zoom *= factor;
  left = event.offsetX - (event.offsetX - left) * factor;
  top = event.offsetY - (event.offsetY - top) * factor;
  draw();
}, { passive: false });
new ResizeObserver(draw).observe(canvas);
listKeys();
