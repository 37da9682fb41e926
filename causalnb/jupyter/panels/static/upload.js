// Sends files in pieces, each after the last has arrived: Jupyter drops messages over 10 MB.
const PIECE = 2_000_000;

function render({ model, el }) {
  el.classList.add("causalnb-upload");
  const label = model.get("label");
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  input.multiple = model.get("multiple");
  const button = Object.assign(document.createElement("button"), { textContent: label });
  button.onclick = () => input.click();
  el.append(button, input);

  let answered = null;
  model.on("msg:custom", (message) => answered?.(message.more));

  async function send(file) {
    for (let start = 0, more = true; more; start += PIECE) {
      button.textContent = `Sending… ${Math.floor((100 * start) / (file.size || 1))}%`;
      const piece = await file.slice(start, start + PIECE).arrayBuffer();
      more = await new Promise((resolve) => {
        answered = resolve;
        model.send({ name: file.name, size: file.size, start }, [piece]);
      });
    }
  }

  input.onchange = async () => {
    button.disabled = true;
    try {
      for (const file of [...input.files]) await send(file);
    } finally {
      Object.assign(button, { textContent: label, disabled: false });
      input.value = "";
    }
  };
}
