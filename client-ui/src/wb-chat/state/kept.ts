import { type Store, createStore } from "../../ui/store";

const QUIET_MS = 500;

/** Survives a reload of this tab. `shrink` gives what must be kept when the whole does not fit. */
export function keptInTab<T>(name: string, initial: T, shrink = (value: T) => value): Store<T> {
  const key = `dsh-wb-chat.${name}`;
  const store = createStore(read(key, initial));
  const save = () => write(key, store.get()) || write(key, shrink(store.get()));
  let timer: number | undefined;
  store.subscribe(() => {
    clearTimeout(timer);
    timer = window.setTimeout(save, QUIET_MS);
  });
  // A phone may discard a hidden page without another event.
  document.addEventListener("visibilitychange", save);
  addEventListener("pagehide", save);
  return store;
}

function read<T>(key: string, otherwise: T): T {
  try {
    return (JSON.parse(sessionStorage.getItem(key) ?? "null") as T | null) ?? otherwise;
  } catch {
    return otherwise;
  }
}

function write(key: string, value: unknown): boolean {
  try {
    sessionStorage.setItem(key, JSON.stringify(value ?? null));
    return true;
  } catch {
    return false;
  }
}
