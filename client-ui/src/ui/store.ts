// A value that components in different React trees share.

import { useSyncExternalStore } from "react";

export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      listeners.forEach((listener) => listener());
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Kept in localStorage. `undefined` removes it from there. */
export function storedIn<T>(
  key: string,
  read: (text: string | null) => T,
  write: (value: T) => string,
): Store<T> {
  const store = createStore(read(localStorage.getItem(key)));
  store.subscribe(() => {
    const value = store.get();
    if (value === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, write(value));
  });
  return store;
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}
