import { type RefObject, useEffect, useLayoutEffect, useRef, useState } from "react";

/** A value, once it has stopped changing. */
export function useSettled<T>(value: T, milliseconds = 150): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

/** An element's inner width. It keeps the last one while the element is hidden. */
export function useWidth(element: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth((before) => element.current?.clientWidth || before);
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return width;
}

/** Whether an element is on screen. Nothing, until it first has been. */
export function useShown(element: RefObject<HTMLElement>): boolean | undefined {
  const [isShown, setShown] = useState<boolean>();
  useEffect(() => {
    const observer = new IntersectionObserver((entries) =>
      setShown((before) => (entries.at(-1)?.isIntersecting ? true : before && false)),
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return isShown;
}

/** The newest value, for a listener that is added only once. */
export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  useLayoutEffect(() => {
    latest.current = value;
  });
  return latest;
}
