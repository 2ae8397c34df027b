const waiting = new Map<number, FrameRequestCallback>();
// Clear of the handles that the browser has given out.
let lastHandle = 2 ** 30;

/** The frontend finishes some edits in a later frame. Stepping by hand is quick and repeatable. */
export function takeOverFrames(): void {
  window.requestAnimationFrame = (callback) => {
    waiting.set(++lastHandle, callback);
    return lastHandle;
  };
  window.cancelAnimationFrame = (handle) => void waiting.delete(handle);
}

export function discardFrames(): void {
  waiting.clear();
}

export function stepFrame(): void {
  const callbacks = [...waiting.values()];
  waiting.clear();
  for (const callback of callbacks) callback(performance.now());
}

export async function settle(): Promise<void> {
  for (let frame = 0; frame < 2; frame++) {
    await new Promise((resolve) => setTimeout(resolve));
    stepFrame();
  }
}
