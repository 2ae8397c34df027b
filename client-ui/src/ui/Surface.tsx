import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useInsertionEffect } from "react";
import { type Language, LanguageContext } from "./language";
import { Boundary } from "./States";
import shared from "./ui.css?inline";

/** The harness is on this machine, so the browser's idea of being offline does not count. */
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

const styles = [document.createElement("style"), document.createElement("style")] as const;
let surfaces = 0;

interface SurfaceProps {
  language: Language;
  /** The bundle's own styles. They are in the page for as long as any of its surfaces is. */
  css: string;
  className?: string;
  children: ReactNode;
}

/** The root of each part that a bundle puts into a page. */
export function Surface({ language, css, className = "", children }: SurfaceProps) {
  useInsertionEffect(() => {
    if (surfaces++ === 0) {
      // The shared rules must come before those of every bundle, whichever was first.
      [styles[0].textContent, styles[1].textContent] = [shared, css];
      document.head.prepend(styles[0]);
      document.head.append(styles[1]);
    }
    return () => {
      if (--surfaces === 0) styles.forEach((style) => style.remove());
    };
  }, [css]);
  return (
    <QueryClientProvider client={queries}>
      <LanguageContext.Provider value={language}>
        <div className={`dw ${className}`} lang={language}>
          <Boundary>{children}</Boundary>
        </div>
      </LanguageContext.Provider>
    </QueryClientProvider>
  );
}
