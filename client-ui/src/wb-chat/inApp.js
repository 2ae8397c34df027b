/// <reference lib="es2024.string" />
// The plugin sends this into the WorkBuddy app's window, to read it. It never clicks or types.

/** @param {Record<string, string>} selectors The plugin's table. */
export function inApp(selectors) {
  const MAX_FOOTER_CHARS = 80;
  const UNREAD = "script, style, template, svg, button";

  const rule = (/** @type {string} */ name) => selectors[name] ?? "";
  const box = (/** @type {Element} */ element) => element.getBoundingClientRect();
  const area = (/** @type {Element} */ element) => box(element).width * box(element).height;
  const textOf = (/** @type {Element} */ element) =>
    (element instanceof HTMLElement ? element.innerText : "").trim();
  const isFooter = (/** @type {string} */ text) =>
    text.includes(rule("usageText")) && text.length < MAX_FOOTER_CHARS;

  /** @param {string} selector @param {ParentNode} root */
  const visible = (selector, root = document) =>
    [...root.querySelectorAll(selector)].filter(
      (it) => area(it) > 0 && it.checkVisibility({ visibilityProperty: true }),
    );

  /** @param {string} selector @param {ParentNode} root */
  const outermost = (selector, root) =>
    [...root.querySelectorAll(selector)].filter((it) => !it.parentElement?.closest(selector));

  const isEditable = (/** @type {Element | undefined} */ element) =>
    element instanceof HTMLElement && element.isContentEditable;

  const editor = () =>
    visible(rule("editor")).sort(
      (a, b) => Number(isEditable(b)) - Number(isEditable(a)) || area(b) - area(a),
    )[0];

  /** @param {Element | undefined} element */
  function centre(element) {
    if (!element) return null;
    element.scrollIntoView({ block: "nearest", behavior: "instant" });
    const { x, y, width, height } = box(element);
    return { x: x + width / 2, y: y + height / 2 };
  }

  /** A message or a conversation's title may have the same words as a control. */
  const isContent = (/** @type {Element} */ element) =>
    element.closest(`${rule("messageList")}, ${rule("card")}, ${rule("editor")}`);

  /** @type {Record<string, () => Element | undefined>} */
  const controls = {
    editor,
    send: () => visible(rule("send")).find((it) => !it.matches(":disabled")),
    modelButton: () => visible(rule("modelButton"))[0],
    newTaskText: () =>
      visible("button").find((it) => textOf(it).includes(rule("newTaskText")) && !isContent(it)),
    moreText: () =>
      visible("button, a, div, span").findLast(
        (it) =>
          it.textContent.trim().replace(/\s*[(（]\d+[)）]$/, "") === rule("moreText") &&
          !it.closest(rule("tabButton")) &&
          !it.querySelector(rule("tabButton")) &&
          !isContent(it),
      ),
  };

  const cardList = () => visible(rule("cardList"))[0];

  function cards() {
    const list = cardList();
    const origin = list ? box(list).top - list.scrollTop : 0;
    return visible(rule("card")).map((card) => ({
      top: Math.round(box(card).top - origin),
      title: textOf(card.querySelector(rule("cardTitle")) ?? card).toWellFormed(),
      selected: card.matches(rule("selectedCard")),
    }));
  }

  /** @param {Node} node @returns {unknown[]} */
  function parts(node) {
    if (node instanceof Text) return [{ text: node.data.toWellFormed() }];
    if (!(node instanceof Element) || node.matches(UNREAD)) return [];
    if (isFooter(node.textContent) && !textOf(node).includes("\n")) return [];
    const inside = [...node.childNodes].flatMap(parts);
    return [{ open: [node.localName, node.getAttribute("href")] }, ...inside, "close"];
  }

  /** @param {boolean} isRich */
  function messages(isRich) {
    const list = visible(rule("messageList"))[0] ?? document;
    const usual = outermost(`${rule("userMessage")}, ${rule("reply")}`, list);
    return (usual.length ? usual : outermost(rule("anyMessage"), list))
      .map((element) => {
        const role = element.matches(rule("userMessage")) ? "user" : "assistant";
        const lines = textOf(element).toWellFormed().split("\n");
        if (role === "assistant" && isFooter(lines.at(-1) ?? "")) lines.pop();
        const text = lines.join("\n").trim();
        return { role, text, parts: isRich ? [...element.childNodes].flatMap(parts) : [] };
      })
      .filter(({ text }) => text);
  }

  const modelRows = () => [...(visible(rule("modelList"))[0]?.children ?? [])];

  /** @param {Node} node @returns {string[]} */
  const texts = (node) =>
    [...node.childNodes].some((it) => it instanceof Element)
      ? [...node.childNodes].flatMap(texts)
      : [(node.textContent ?? "").trim()].filter(Boolean);

  function state() {
    const [field, button] = [editor(), controls.modelButton?.()];
    const label = button && (button.getAttribute("aria-label") ?? textOf(button));
    return {
      hidden: document.hidden,
      hasEditor: Boolean(field),
      // Slate keeps a character without width in an empty line, which trimming removes.
      hasDraft: Boolean(field && !field.querySelector(rule("placeholder")) && textOf(field)),
      model: label?.replace(rule("modelLabelText"), "").trim(),
      conversation: cards().find((card) => card.selected)?.title,
      messageCount: messages(false).length,
    };
  }

  return {
    state,
    cards,
    messages,
    takesInput: () => isEditable(editor()) && editor()?.contains(document.activeElement) === true,
    modelRows: () => modelRows().map(texts),
    point: (/** @type {string} */ name) => centre(controls[name]?.()),
    modelPoint: (/** @type {number} */ row) => centre(modelRows()[row]),
    cardPoint: (/** @type {number} */ top) =>
      centre(visible(rule("card"))[cards().findIndex((card) => card.top === top)]),
    /** Gives where the list was, the height of a page, and its whole height. */
    scrollCards(/** @type {number | null} */ top) {
      const list = cardList();
      const measures = [list?.scrollTop ?? 0, list?.clientHeight ?? 0, list?.scrollHeight ?? 0];
      if (top !== null) list?.scrollTo({ top, behavior: "instant" });
      return measures;
    },
  };
}
