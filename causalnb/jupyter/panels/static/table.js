// One page of a table. The kernel sorts and pages it, so its length does not matter.
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el }) {
  el.classList.add("causalnb-table");

  function draw() {
    const { title, columns = [], meanings, numeric, rows, first, total, sort, descending, serial } = model.get("page");
    const focused = el.contains(document.activeElement) && document.activeElement.dataset.key;
    el.replaceChildren();
    if (!total) return;
    const button = (parent, textContent, key, message, properties = {}) => {
      const onclick = () => model.send({ ...message, serial });
      add(parent, "button", { textContent, onclick, ...properties }).dataset.key = key;
    };
    const table = add(add(el, "div", { className: "scroll" }), "table", { ariaLabel: title });
    const head = add(add(table, "thead"), "tr");
    columns.forEach((name, column) => {
      const cell = add(head, "th", { scope: "col", className: numeric[column] ? "number" : "" });
      if (column === sort) cell.ariaSort = descending ? "descending" : "ascending";
      button(cell, name, `sort ${column}`, { sort: column }, { title: `Sort by ${name}` });
    });
    const body = add(table, "tbody");
    for (const { row, cells } of rows) {
      const choose = () => model.send({ row, serial });
      const line = add(body, "tr", { tabIndex: 0, onclick: choose });
      line.onkeydown = (event) => event.key === "Enter" && choose();
      cells.forEach((text, column) => {
        const cell = add(line, "td", { className: numeric[column] ? "number" : "" });
        if (text.length > 24) add(cell, "div", { textContent: text, title: text }); // whole once its row is chosen
        else cell.textContent = text;
      });
    }
    if (total > rows.length) {
      const tools = add(el, "div", { className: "tools" });
      const last = first + rows.length;
      add(tools, "span", { textContent: `${first + 1}–${last} of ${total.toLocaleString("en")}` });
      button(tools, "Previous", "previous", { turn: -1 }, { disabled: first === 0 });
      button(tools, "Next", "next", { turn: 1 }, { disabled: last === total });
    }
    const key = add(el, "p", { className: "causalnb-hint" });
    for (const [name, meaning] of meanings) {
      add(key, "b", { textContent: name });
      key.append(`: ${meaning}. `);
    }
    if (focused) el.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
  }

  model.on("change:page", draw);
  draw();
}
