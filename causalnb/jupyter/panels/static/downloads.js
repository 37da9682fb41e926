// Buttons that ask the kernel for a file, and save the answer.
function render({ model, el }) {
  el.classList.add("causalnb-downloads");
  const asker = Math.random(); // other views of the same panel get the answer too

  function draw() {
    el.replaceChildren();
    for (const [group, formats] of model.get("offers")) {
      const span = el.appendChild(Object.assign(document.createElement("span"), { textContent: group }));
      for (const [textContent, ending] of formats) {
        const onclick = () => model.send({ ending, asker });
        const title = `Download ${group.toLowerCase()} as ${textContent}`;
        span.append(Object.assign(document.createElement("button"), { textContent, title, ariaLabel: title, onclick }));
      }
    }
  }

  model.on("msg:custom", (message, buffers) => {
    if (message.asker !== asker) return;
    const href = URL.createObjectURL(new Blob(buffers));
    Object.assign(document.createElement("a"), { href, download: message.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
  model.on("change:offers", draw);
  draw();
}
