// Run inside a view by `check --browser`. It says where the text is; the picture says whether it can be seen.

const MOST_NODES = 20_000;
const MOST_PIECES = 400;
const MOST_LINKS = 10;
const MEDIA = "img, svg, canvas, video, audio, iframe, input, select, textarea, button, progress, meter";
const HIDING = Object.entries({ display: "none", visibility: "hidden", opacity: "0" });
// These can move with no animation that a script sees.
const MOVING = "img, progress, marquee, animate, animateTransform, animateMotion, :focus";
const CLEAR = /^transparent$|^rgba\(.*, 0\)$|\/ 0\)$/;

/**
 * The elements and text nodes of the page, open shadow roots included.
 * @param {Node} root
 * @returns {Generator<Node>}
 */
function* nodesOf(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    yield node;
    if (node instanceof Element && node.shadowRoot) yield* nodesOf(node.shadowRoot);
  }
}

/** @param {Node} node */
function parentOf(node) {
  return node.parentElement ?? /** @type {ShadowRoot | null} */ (node.parentNode)?.host ?? null;
}

/** @param {Element} element */
function isDrawn(element) {
  let boxed = /** @type {Element | null} */ (element);
  while (boxed && getComputedStyle(boxed).display === "contents") boxed = parentOf(boxed);
  return Boolean(boxed?.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
}

/**
 * "seen"; "below" or "beside" the frame; or "away", which is where the author put it, as in a list that scrolls.
 * @param {Element} holder
 * @param {DOMRect} box
 */
function whereIs(holder, box) {
  const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
  let isInFlow = true;
  for (let each = /** @type {Element | null} */ (holder); each && each !== document.documentElement; ) {
    const { overflowX, overflowY, position, transform } = getComputedStyle(each);
    isInFlow &&= !["fixed", "absolute"].includes(position) && transform === "none";
    const edge = each.getBoundingClientRect();
    const isBelow = overflowY !== "visible" && y > edge.bottom;
    if (isBelow || (overflowX !== "visible" && (x > edge.right || x < edge.left || y < edge.top))) {
      const wrapsThePage = edge.height >= innerHeight * 0.8 && edge.width >= innerWidth * 0.8;
      if (isBelow && wrapsThePage && isInFlow && /hidden|clip/.test(overflowY)) return "clipped";
      if (each !== document.body) return "away";
    }
    each = parentOf(each);
  }
  if (y > innerHeight) return isInFlow ? "below" : "away";
  if (box.right > innerWidth + 20) return isInFlow ? "beside" : "away";
  return x < 0 || y < 0 ? "away" : "seen";
}

/**
 * @param {Element} holder
 * @param {DOMRect} box
 */
function coverOf(holder, box) {
  const root = /** @type {Document} */ (holder.getRootNode());
  const top = root.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  return top && !holder.contains(top) && !top.contains(holder) ? tagOf(top) : "";
}

/** @param {Element} element */
function tagOf(element) {
  const name = ["id", "class"].find((each) => element.getAttribute(each));
  return `<${element.localName}${name ? ` ${name}="${element.getAttribute(name)?.slice(0, 60)}"` : ""}>`;
}

/** @param {Text} node */
function pieceOf(node) {
  const [holder, text] = [parentOf(node), node.data.trim()];
  if (!holder || !text || !isDrawn(holder)) return undefined;
  const range = document.createRange();
  range.selectNodeContents(node);
  const lines = [...range.getClientRects()].filter((box) => box.width >= 2 && box.height >= 2);
  const { color, backgroundClip } = getComputedStyle(holder);
  // Clear text lies over a picture of itself, for selection, or is filled with a gradient.
  if (!lines.length || (CLEAR.test(color) && backgroundClip !== "text")) return undefined;
  const [box, place, end] = [lines[0], whereIs(holder, lines[0]), whereIs(holder, lines[lines.length - 1])];
  const cover = place === "seen" ? coverOf(holder, box) : "";
  const isJudged = place === "seen" && !cover && !holder.closest(":disabled, [aria-disabled=true]");
  return {
    text: text.slice(0, 60),
    length: text.length,
    color,
    cover,
    place: place === "seen" && end !== "away" ? end : place,
    box: isJudged ? [box.left, box.top, box.right, box.bottom].map(Math.round) : null,
  };
}

/** @param {Element} element */
function isPainted(element) {
  const { backgroundColor, backgroundImage } = getComputedStyle(element);
  return !CLEAR.test(backgroundColor) || backgroundImage !== "none";
}

/**
 * The style that hides a piece of text, if one does.
 * @param {Text} node
 */
function hiddenBy(node) {
  if (!node.data.trim() || node.parentElement?.closest("script, style, noscript, template, title")) return "";
  let found = "";
  for (let each = parentOf(node); each; each = parentOf(each)) {
    const style = getComputedStyle(each);
    const rule = HIDING.find(([name, value]) => style.getPropertyValue(name) === value);
    if (rule) found = `${rule.join(": ")} on ${tagOf(each)}`;
  }
  const holder = parentOf(node);
  return found || (holder && getComputedStyle(holder).fontSize === "0px" ? `font-size: 0 on ${tagOf(holder)}` : "");
}

/** @param {string} text */
function digest(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  return String(hash);
}

export function measure() {
  // A fade or a slide that will end is judged by how it ends.
  for (const animation of document.getAnimations()) {
    if (animation.playbackRate && Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
  }
  const root = document.documentElement;
  const body = document.body ?? root;
  /** @type {object[]} */
  const pieces = [];
  const markup = [];
  // biome-ignore lint/performance/useDomNodeTextContent: only the text that is drawn counts
  const texts = [body.innerText];
  let hidden = "";
  const animations = document.getAnimations();
  let [count, hasMedia, hasBoxes, drawsItself] = [0, false, false, false];
  for (const node of nodesOf(body)) {
    if (++count > MOST_NODES) break;
    if (node instanceof Text) {
      const piece = pieces.length < MOST_PIECES && pieceOf(node);
      if (piece) pieces.push(piece);
      else hidden ||= hiddenBy(node);
      if (piece && node.getRootNode() !== document) texts.push(node.data);
    } else if (node instanceof Element && isDrawn(node)) {
      const { width, height } = node.getBoundingClientRect();
      animations.push(...(node.shadowRoot?.getAnimations() ?? []));
      markup.push(node.localName, ...[...node.attributes].map(({ value }) => value));
      if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) texts.push(node.value);
      if (width < 2 || height < 2) continue;
      hasMedia ||= node.matches(MEDIA);
      hasBoxes ||= isPainted(node);
      drawsItself ||= node.matches("canvas, video, iframe");
    }
  }
  const [rootStyle, bodyStyle] = [getComputedStyle(root), getComputedStyle(body)];
  const ownScheme = document.querySelector('meta[name="color-scheme"]')?.getAttribute("content") ?? "";
  return {
    text: texts.join("\n").trim().slice(0, 1e6),
    pieces,
    hidden,
    has_media: hasMedia,
    has_boxes: hasBoxes,
    is_animated: animations.some(({ playState }) => playState === "running"),
    may_move: body.querySelector(MOVING) !== null,
    markup: drawsItself ? "" : digest(markup.join()),
    height: root.getBoundingClientRect().height,
    scrolls: !/hidden|clip/.test(rootStyle.overflow === "visible" ? bodyStyle.overflow : rootStyle.overflow),
    is_light_and_clear: !/dark/.test(rootStyle.colorScheme + ownScheme) && !isPainted(root) && !isPainted(body),
  };
}

/** Clicks the links that lead out of the view, and gives those that no script takes over. None is followed. */
export async function plainLinks() {
  const found = [];
  const links = [...nodesOf(document)].filter((node) => node instanceof HTMLAnchorElement).filter(isDrawn);
  const leaving = links.filter((link) => /^(?!#|javascript:)./i.test(link.getAttribute("href") ?? ""));
  for (const link of leaving.slice(0, MOST_LINKS)) {
    let isTaken = true;
    /** @param {Event} event */
    const stop = (event) => {
      isTaken = event.defaultPrevented;
      event.preventDefault();
    };
    let hasAsked = false;
    /** @param {MessageEvent} event */
    const overhear = ({ data }) => {
      hasAsked ||= ["ui/open-link", "ui/download-file"].includes(data?.method);
    };
    addEventListener("click", stop);
    parent.addEventListener("message", overhear);
    link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
    removeEventListener("click", stop);
    await new Promise((resolve) => setTimeout(resolve, isTaken ? 0 : 50));
    parent.removeEventListener("message", overhear);
    const target = link.hasAttribute("download") ? "download" : link.target;
    if (!isTaken && !hasAsked) found.push([String(link.getAttribute("href")).slice(0, 200), target]);
  }
  return found;
}
