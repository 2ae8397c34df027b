// Markup may come from anyone. It must not run, nor make the browser fetch from elsewhere.
import DOMPurify, { type Config } from "dompurify";

const PROSE = {
  ALLOWED_TAGS:
    `a abbr b blockquote br center code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img input
    ins kbd li mark ol p pre s small span strong sub summary sup table tbody td tfoot th thead tr u ul`.split(
      /\s+/,
    ),
  ALLOWED_ATTR:
    "align alt checked colspan data-math height href open rowspan src start title width".split(" "),
  ALLOW_DATA_ATTR: false,
  ALLOW_ARIA_ATTR: false,
  // Addresses are judged below, each by its element.
  ADD_URI_SAFE_ATTR: ["src"],
};

const FRAMED = { FORCE_BODY: true, FORBID_TAGS: ["form", "area"], FORBID_ATTR: ["srcset", "ping"] };

function purified(html: string, config: Config): DocumentFragment {
  const content = DOMPurify.sanitize(html, { ...config, RETURN_DOM_FRAGMENT: true });
  return content ?? new DocumentFragment();
}

function tameLinks(content: DocumentFragment) {
  for (const link of content.querySelectorAll("a")) {
    link.removeAttribute("xlink:href");
    if (/^(https?|mailto):/i.test(link.getAttribute("href") ?? "")) {
      link.setAttribute("target", "_blank");
      link.setAttribute("rel", "noopener noreferrer");
    } else {
      link.removeAttribute("href");
    }
  }
}

/** `locate` gives the address of a picture that may be shown. Any other becomes a link. */
function tamePictures(content: DocumentFragment, locate: (source: string) => string | undefined) {
  for (const picture of content.querySelectorAll("img")) {
    const source = picture.getAttribute("src") ?? "";
    const address = /^data:image\//i.test(source) ? source : locate(source);
    if (address) {
      Object.assign(picture, { src: address, alt: picture.alt });
    } else {
      const link = picture.ownerDocument.createElement("a");
      picture.replaceWith(
        Object.assign(link, { href: source, textContent: picture.alt || source }),
      );
    }
  }
}

/** For the page itself, so without styles, classes or ids. The result belongs to an inert document. */
export function sanitiseProse(html: string, locate: (source: string) => string | undefined) {
  const content = purified(html, PROSE);
  tamePictures(content, locate);
  tameLinks(content);
  for (const box of content.querySelectorAll("input")) {
    box.removeAttribute("src");
    const ariaLabel = box.parentElement?.textContent ?? "";
    Object.assign(box, { type: "checkbox", disabled: true, ariaLabel });
  }
  return content;
}

/** For a frame whose policy stops what styles could load. Nothing, if nothing would be seen. */
export function sanitiseFramed(html: string): string {
  const content = purified(html, FRAMED);
  tamePictures(content, () => undefined);
  tameLinks(content);
  const holder = content.ownerDocument.createElement("div");
  holder.append(content);
  const isSeen =
    holder.textContent.trim() ||
    holder.querySelector("img, svg, audio, video, progress, hr, [style*=background]");
  return isSeen ? holder.innerHTML : "";
}
