
// This follows each view's script, and hands it the plain widget that holds its state.
async function withState(model, start, rest = {}) {
  const state = await model.widget_manager.get_model(model.get("state"));
  const listener = {};
  const own = {
    get: (name) => state.get(name),
    set: (name, value) => state.set(name, value),
    save_changes: () => state.save_changes(),
    send: (message, buffers) => state.send(message, undefined, buffers),
    on: (event, action) => state.on(event, action, listener),
    live: () => state.comm_live,
    manager: model.widget_manager,
  };
  const stop = start({ ...rest, model: own });
  return () => {
    state.off(null, null, listener);
    stop?.();
  };
}

export default {
  initialize: ({ model }) => (typeof initialize === "function" ? withState(model, initialize) : undefined),
  render: ({ model, el }) => withState(model, render, { el }),
};
