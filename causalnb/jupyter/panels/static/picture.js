// A picture in which a click goes to the nearest point, or to the tile that it is in.
const REACH = 30; // pixels

function render({ model, el }) {
  el.classList.add("causalnb-picture");
  const image = el.appendChild(document.createElement("img"));
  const buttons = el.appendChild(document.createElement("div")); // for the keyboard, and as marks

  // All that are equally near: the runs of one tile, or settings with one score.
  function nearest({ clientX, clientY }) {
    const { points = [], tile } = model.get("picture");
    const box = image.getBoundingClientRect();
    const away = points.map(({ x, y }) => {
      const dx = (clientX - box.left) / box.width - x, dy = (clientY - box.top) / box.height - y;
      if (tile) return Math.max(Math.abs(dx / tile[0]), Math.abs(dy / tile[1])) * 2;
      return Math.hypot(dx * box.width, dy * box.height) / REACH;
    });
    const least = away.reduce((a, b) => Math.min(a, b), 1);
    return points.filter((_, k) => away[k] <= least + 1e-6);
  }

  // Another click on the same spot goes on to the next of them.
  const next = (found) => found[(found.findIndex(({ id }) => id === model.get("selected")) + 1) % found.length];
  const select = (id) => {
    model.set("selected", id);
    model.save_changes();
  };
  image.onclick = (event) => {
    const point = next(nearest(event));
    if (point) select(point.id);
  };
  image.onpointermove = (event) => {
    const found = nearest(event);
    image.title = found.length ? next(found).title + (found.length > 1 ? ` (1 of ${found.length} here)` : "") : "";
    image.style.cursor = found.length ? "pointer" : "";
  };

  function draw() {
    const { source, alt = "", width, points = [], tile } = model.get("picture");
    el.style.display = source ? "" : "none";
    el.classList.toggle("tiled", Boolean(tile));
    if (source) Object.assign(image, { src: source, alt, width });
    const focused = buttons.contains(document.activeElement) && document.activeElement.ariaLabel;
    buttons.replaceChildren();
    for (const { id, x, y, title } of points) {
      const button = Object.assign(document.createElement("button"), { ariaLabel: title, onclick: () => select(id) });
      Object.assign(button.style, { left: `${100 * x}%`, top: `${100 * y}%` });
      if (tile) Object.assign(button.style, { width: `${100 * tile[0]}%`, height: `${100 * tile[1]}%` });
      button.dataset.id = id;
      buttons.append(button);
      if (title === focused) button.focus({ preventScroll: true });
    }
    mark();
  }

  function mark() {
    for (const button of buttons.children) button.ariaPressed = button.dataset.id === model.get("selected");
  }

  model.on("change:picture", draw);
  model.on("change:selected", mark);
  draw();
}
