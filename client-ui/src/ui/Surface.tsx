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

const style = document.createElement("style");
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
    if (surfaces++ === 0) document.head.appendChild(style).textContent = shared + css;
    return () => {
      if (--surfaces === 0) style.remove();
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
