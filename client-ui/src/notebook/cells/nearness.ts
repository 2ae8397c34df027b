type Listener = (isNear: boolean, height: number) => void;

/** Tells elements when they come near a scroller's viewport, and when they leave. */
export class Nearness {
  private readonly listeners = new Map<Element, Listener>();
  private readonly observer: IntersectionObserver;

  constructor(root: HTMLElement) {
    const tell = (entries: IntersectionObserverEntry[]) => {
      for (const { target, isIntersecting, boundingClientRect } of entries) {
        // A hidden panel has no heights, and its cells stay as they are.
        if (boundingClientRect.height > 0)
          this.listeners.get(target)?.(isIntersecting, boundingClientRect.height);
      }
    };
    this.observer = new IntersectionObserver(tell, { root, rootMargin: "600px 0px" });
  }

  watch(element: Element, listener: Listener): () => void {
    this.listeners.set(element, listener);
    this.observer.observe(element);
    return () => {
      this.listeners.delete(element);
      this.observer.unobserve(element);
    };
  }
}
