// The page's one state is the part of its address after "#". Controls change it, and all else follows from it.

const listeners = [];

function state() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** A value of null leaves its key out, which stands for the default. */
function addressOf(values) {
  return `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value != null))}`;
}

/** With `replace`, Back passes over the state before this one. */
function visit(address, { replace = false } = {}) {
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  announce();
}

function change(values, options) {
  visit(addressOf({ ...state(), ...values }), options);
}

function announce() {
  for (const listener of listeners) listener(state());
}

/** Calls the listener now, and whenever the state changes. */
function follow(listener) {
  listeners.push(listener);
  listener(state());
}

addEventListener("hashchange", announce);
