// A graph in plain SVG that pans, zooms, drags and selects, by pointer or by keyboard.
// It is drawn at its true size, so that its labels stay readable in a narrow window.
const RING = { width: 500, height: 430 }, LEAST_WIDTH = 440, LAYER_HEIGHT = 86, NODE_HEIGHT = 26;
const FONT = "13px system-ui, sans-serif", SMALL_FONT = "12px system-ui, sans-serif";
const STEPS = { ArrowLeft: [-12, 0], ArrowRight: [12, 0], ArrowUp: [0, -12], ArrowDown: [0, 12] };
const ruler = document.createElement("canvas").getContext("2d");

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function add(parent, tag, attributes = {}, text = "") {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

// Where the line from a node's centre towards (x, y) leaves the node's box.
function rim(node, { x, y }) {
  const dx = x - node.x, dy = y - node.y;
  const share = Math.min((node.width / 2 + 3) / Math.abs(dx), (NODE_HEIGHT / 2 + 3) / Math.abs(dy), 1);
  return { x: node.x + dx * share, y: node.y + dy * share };
}

// These two put the nodes and the edges' bends in pixels, and return the size of the drawing.
function inRing(nodes) {
  const { width, height } = RING;
  const reach = (width / 2 - 8 - Math.max(30, ...nodes.map((node) => node.width / 2))) * (nodes.length < 5 ? 0.7 : 1);
  for (const node of nodes) Object.assign(node, { x: width / 2 + node.x * reach, y: height / 2 - node.y * (height / 2 - 22) });
  return RING;
}

function inLayers(nodes, bends) {
  const all = [...nodes, ...bends];
  let pitch = 120;
  for (const a of nodes) {
    for (const b of all.filter((other) => other.y === a.y && other !== a)) {
      pitch = Math.max(pitch, ((a.width + b.width) / 2 + 14) / Math.abs(a.x - b.x));
    }
  }
  const left = Math.min(...all.map((each) => each.x * pitch - each.width / 2));
  const needed = Math.max(...all.map((each) => each.x * pitch + each.width / 2)) - left;
  const width = Math.max(LEAST_WIDTH, needed + 40);
  for (const each of all) {
    Object.assign(each, { x: each.x * pitch - left + (width - needed) / 2, y: 26 + each.y * LAYER_HEIGHT });
  }
  return { width, height: Math.max(...all.map((each) => each.y)) + 26 };
}

function route({ from, to, bends, directed, width, line, hit, head }) {
  const start = rim(from, bends[0] ?? to), end = rim(to, bends.at(-1) ?? from), last = bends.at(-1) ?? start;
  const length = Math.hypot(end.x - last.x, end.y - last.y) || 1;
  const ux = (end.x - last.x) / length, uy = (end.y - last.y) / length;
  const tip = directed ? 8 + 1.5 * width : 0, wing = 0.42 * tip;
  const base = { x: end.x - ux * tip, y: end.y - uy * tip };
  const through = (...points) => `M ${points.map(({ x, y }) => `${x} ${y}`).join(" L ")}`;
  set(line, { d: through(start, ...bends, base) });
  set(hit, { d: through(start, ...bends, end) });
  const side = (way) => ({ x: base.x - way * uy * wing, y: base.y + way * ux * wing });
  set(head, { d: `${through(end, side(1), side(-1))} Z` });
}

// Each edge's number goes to a spot on it that is clear of the nodes and of the other numbers.
function number(edges, nodes) {
  const taken = nodes.map(({ x, y, width }) => ({ x, y, across: width / 2 + 16, up: NODE_HEIGHT / 2 + 7 }));
  for (const { tag, line } of edges.filter((edge) => edge.tag)) {
    const spots = [0.5, 0.35, 0.65, 0.2, 0.8].map((share) => line.getPointAtLength(share * line.getTotalLength()));
    const room = ({ x, y }) => Math.min(1, ...taken.map((at) => Math.max(Math.abs(at.x - x) / at.across, Math.abs(at.y - y) / at.up)));
    const { x, y } = spots.reduce((best, spot) => (room(spot) > room(best) ? spot : best));
    set(tag, { transform: `translate(${x} ${y})` });
    taken.push({ x, y, across: 34, up: 16 });
  }
}

function stroke({ width, dashes }) {
  return { fill: "none", stroke: "currentColor", "stroke-width": width, "stroke-dasharray": dashes, "stroke-linejoin": "round" };
}

// The drawing as it stands, with its legend, in light colours and cut to its content.
function standalone(scene, legend, sizes) {
  const { x, y, width, height } = scene.getBBox();
  const box = [x - 10, y - 10, Math.max(width, 320) + 20, height + 46 + 18 * legend.length];
  const svg = add(document.createDocumentFragment(), "svg", { viewBox: box.join(" "), width: box[2], height: box[3] });
  svg.append(...scene.cloneNode(true).children);
  svg.querySelectorAll(".hit").forEach((element) => element.remove());
  const style = `font: ${SMALL_FONT}`;
  add(svg, "text", { x, y: y + height + 24, style }, sizes);
  legend.forEach((entry, k) => {
    const level = y + height + 38 + 18 * k;
    add(svg, "path", { d: `M ${x} ${level} h 24`, color: entry.colour, ...stroke(entry) });
    add(svg, "text", { x: x + 30, y: level + 4, style }, entry.label);
  });
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

function render({ model, el }) {
  el.classList.add("causalnb-graph");
  const part = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const svg = add(part(el, "div", { className: "scroll" }), "svg", { tabindex: 0, role: "group" });
  const key = part(el, "div", { className: "legend" });
  const sizes = () => `${model.get("graph").layered ? "Numbers and widths" : "Widths"} show the strength of each link.`;
  set(svg, { "aria-label": "Graph. Arrow keys pan or move a node, plus and minus zoom, Enter selects." });
  const scene = add(svg, "g", { class: "scene" });
  let view, size, nodes = [], edges = [], layout = "", drag = null;

  const look = (x, y, zoom) => {
    view = { x, y, zoom };
    set(scene, { transform: `translate(${x} ${y}) scale(${zoom})` });
  };
  const zoomBy = (factor, x = size.width / 2, y = size.height / 2) => {
    const change = Math.min(8, Math.max(0.25, view.zoom * factor)) / view.zoom;
    look(x - (x - view.x) * change, y - (y - view.y) * change, view.zoom * change);
  };
  const place = (node) => set(node.element, { transform: `translate(${node.x} ${node.y})` });
  const shift = (node, dx, dy) => {
    if (!node) return look(view.x + dx, view.y + dy, view.zoom);
    node.x += dx / view.zoom;
    node.y += dy / view.zoom;
    place(node);
    edges.filter((edge) => edge.from === node || edge.to === node).forEach(route);
    number(edges, nodes);
  };
  const itemAt = (event) => [...nodes, ...edges].find((item) => item.element.contains(event.target));
  const pointer = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const select = (item) => {
    model.set("selected", item.id);
    model.save_changes();
  };

  function mark() {
    for (const { id, element } of [...nodes, ...edges]) {
      element.setAttribute("aria-pressed", id === model.get("selected"));
    }
  }

  function draw(afresh) {
    const graph = model.get("graph");
    // In a ring the same nodes stay where they were, so that a slider changes only the edges.
    const names = JSON.stringify(graph.nodes.map((node) => [node.title, node.centre]).sort());
    const kept = new Map(names === layout && !afresh && !graph.layered ? nodes.map((node) => [node.title, node]) : []);
    const hadFocus = scene.contains(document.activeElement);
    layout = names;
    if (!kept.size) look(0, 0, 1);
    scene.replaceChildren();
    ruler.font = FONT;
    nodes = graph.nodes.map((node) => ({ ...node, width: ruler.measureText(node.label).width + 18 }));
    edges = graph.edges.map((edge) => ({ ...edge, bends: edge.bends.map(([x, y]) => ({ x, y, width: 6 })) }));
    size = graph.layered ? inLayers(nodes, edges.flatMap((edge) => edge.bends)) : inRing(nodes);
    set(svg, size);
    el.style.width = `${size.width + 2}px`;
    for (const node of nodes) Object.assign(node, { x: kept.get(node.title)?.x ?? node.x, y: kept.get(node.title)?.y ?? node.y });
    const item = (kind, title) => {
      const element = add(scene, "g", { class: kind, tabindex: 0, role: "button", "aria-label": title });
      add(element, "title", {}, title);
      return element;
    };
    for (const edge of edges) {
      const element = set(item(edge.directed ? "edge" : "edge undecided", edge.title), { color: edge.colour });
      Object.assign(edge, {
        element, from: nodes[edge.source], to: nodes[edge.target],
        hit: add(element, "path", { class: "hit" }),
        line: add(element, "path", stroke(edge)),
        head: add(element, "path", { fill: "currentColor" }),
        tag: edge.label && add(element, "g", { class: "tag" }),
      });
      if (!edge.tag) continue;
      add(edge.tag, "rect", { x: -16, y: -7.5, width: 32, height: 15, rx: 4, fill: "#fff" });
      add(edge.tag, "text", { y: 4.2, "text-anchor": "middle", style: `font: ${SMALL_FONT}` }, edge.label);
    }
    key.replaceChildren();
    for (const entry of graph.legend) {
      const line = part(key, "span");
      add(add(line, "svg", { width: 24, height: 8, color: entry.colour }), "path", { d: "M 0 4 h 24", ...stroke(entry) });
      line.append(entry.label);
    }
    if (edges.length) part(key, "span", { textContent: sizes() });
    for (const node of nodes) {
      node.element = item(node.centre ? "node centre" : "node", node.title);
      const box = { x: -node.width / 2, y: -NODE_HEIGHT / 2, width: node.width, height: NODE_HEIGHT };
      add(node.element, "rect", { ...box, rx: 8, fill: "#E8F1F8", stroke: "#0072B2" });
      add(node.element, "text", { y: 4.5, "text-anchor": "middle", style: `font: ${FONT}` }, node.label);
      place(node);
    }
    edges.forEach(route);
    number(edges, nodes);
    mark();
    if (hadFocus) svg.focus({ preventScroll: true });
  }

  svg.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { item: itemAt(event), last: pointer(event), moved: false };
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const now = pointer(event), dx = now.x - drag.last.x, dy = now.y - drag.last.y;
    if (!drag.moved && Math.hypot(dx, dy) < 4) return;
    shift(nodes.includes(drag.item) ? drag.item : null, dx, dy);
    Object.assign(drag, { last: now, moved: true });
  });
  svg.addEventListener("pointerup", () => {
    if (drag?.item && !drag.moved) select(drag.item);
    drag = null;
  });
  svg.addEventListener("pointercancel", () => (drag = null));
  svg.addEventListener("wheel", (event) => {
    // Until the graph is clicked, the wheel scrolls the notebook.
    if (!event.ctrlKey && !el.contains(document.activeElement)) return;
    event.preventDefault();
    const { x, y } = pointer(event);
    zoomBy(event.deltaY < 0 ? 1.15 : 1 / 1.15, x, y);
  }, { passive: false });
  svg.addEventListener("keydown", (event) => {
    const item = itemAt(event);
    if (event.key in STEPS) shift(nodes.includes(item) ? item : null, ...STEPS[event.key]);
    else if (item && (event.key === "Enter" || event.key === " ")) select(item);
    else if (["+", "=", "-"].includes(event.key)) zoomBy(event.key === "-" ? 0.8 : 1.25);
    else return;
    event.preventDefault();
  });

  const save = () => {
    const href = URL.createObjectURL(standalone(scene, model.get("graph").legend, sizes()));
    Object.assign(document.createElement("a"), { href, download: "view.svg" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  const tools = part(el, "div", { className: "tools" });
  part(tools, "span");
  for (const [textContent, title, onclick] of [
    ["+", "Zoom in", () => zoomBy(1.25)],
    ["−", "Zoom out", () => zoomBy(0.8)],
    ["Reset", "Reset the view", () => draw(true)],
    ["Save view", "Save view as SVG", save],
  ]) {
    part(tools, "button", { textContent, title, ariaLabel: title, onclick });
  }

  model.on("change:graph", () => draw(false));
  model.on("change:selected", mark);
  draw(true);
}
