// Ties the panel around this element to JupyterLab: its keys, its kernel and its saved picture.
const WIDGET = "application/vnd.jupyter.widget-view+json";
const STOPPED = ["restarting", "autorestarting", "dead"];

function keepKeys({ target }) {
  target.dataset.lmSuppressShortcuts = "true"; // on the element itself: shortcuts match ":focus"
}

// Writes into the outputs after the panel's. The kernel cannot reach them once the page is reloaded.
function keepPicture(model) {
  for (const { outputs } of model.manager.context?.model.cells ?? []) {
    for (let at = 0; at < (outputs?.length ?? 0); at++) {
      if (outputs.get(at).data[WIDGET]?.model_id !== model.get("panel")) continue;
      model.get("still").forEach((data, k) => {
        const old = outputs.get(at + 1 + k);
        if (!old?.metadata.causalnb) return;
        if (["text/html", "image/png"].every((kind) => old.data[kind] === data[kind])) return;
        outputs.set(at + 1 + k, { output_type: "display_data", data, metadata: { causalnb: "still" } });
      });
    }
  }
}

// This runs even while the panel is scrolled out of the page.
function initialize({ model }) {
  const { context, kernel } = model.manager;
  const reportDeleted = () => setTimeout(() => { // a cell that is moved is deleted for a moment
    if (context.isDisposed || kernel.isDisposed) return;
    const present = new Set([...context.model.cells].map((cell) => cell.id));
    for (const deleted of model.get("cells")) present.has(deleted) || model.send({ deleted });
  });
  context?.model.cells.changed.connect(reportDeleted);
  const stop = () => context?.model.cells.changed.disconnect(reportDeleted);
  model.on("comm_live_update", stop);
  model.on("change:still", () => keepPicture(model));
  keepPicture(model);
  return stop;
}

function render({ model, el }) {
  el.classList.add("causalnb-frame");
  const adapt = () => {
    const panel = el.closest(".causalnb-panel");
    if (!panel) return;
    // Otherwise JupyterLab takes Enter, the arrows and "d d" on a button or list for itself.
    panel.addEventListener("focusin", keepKeys);
    for (const slider of panel.querySelectorAll(".widget-slider")) {
      const name = slider.querySelector("label")?.textContent;
      slider.querySelector("[role=slider]")?.setAttribute("aria-label", name);
    }
    panel.querySelector(".causalnb-status")?.setAttribute("role", "status");
    for (const box of panel.querySelectorAll(".causalnb-error, .causalnb-upload-error")) box.setAttribute("role", "alert");
  };
  // The element gets a size once it is in the page; the other controls may come later still.
  const changes = new MutationObserver(adapt);
  const arrival = new ResizeObserver(() => {
    const panel = el.closest(".causalnb-panel");
    if (panel) changes.observe(panel, { childList: true, subtree: true });
    adapt();
  });
  arrival.observe(el);

  const kernel = model.manager.kernel;
  const stopped = () => {
    el.classList.add("causalnb-stopped"); // which hides the rest of the panel
    el.textContent = "The kernel has stopped or restarted, so this panel no longer works. Run its cell again.";
  };
  const onStatus = (_, status) => STOPPED.includes(status) && stopped();
  kernel?.statusChanged.connect(onStatus);
  kernel?.disposed.connect(stopped);
  if (!model.live()) stopped();
  return () => {
    [arrival, changes].forEach((observer) => observer.disconnect());
    kernel?.statusChanged.disconnect(onStatus);
    kernel?.disposed.disconnect(stopped);
  };
}
