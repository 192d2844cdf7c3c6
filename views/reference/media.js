// Shows an image or plays a sound from base64.
import { decodeBase64 } from "../common/base64.js";
import { element } from "../common/dom.js";
import { brief, count } from "../common/json-text.js";
import { jsonView, longText } from "../common/json-view.js";
import { pause } from "../common/pause.js";
import { button, muted } from "./parts.js";

const IMAGE_LABEL = "The image in this block";

/** @type {Set<string>} The CSP directives that have blocked a data: URL. */
const blocking = new Set();
addEventListener("securitypolicyviolation", ({ blockedURI, effectiveDirective, disposition }) => {
  if (blockedURI.startsWith("data") && disposition === "enforce") blocking.add(effectiveDirective);
});

/** @param {string} base64 */
export function bytesOf(base64) {
  const padding = base64.slice(-2).split("=").length - 1;
  return count(Math.floor(((base64.length - padding) * 3) / 4), "byte");
}

/**
 * The spec's default CSP allows `data:` URLs, but some hosts do not. The bytes are then decoded with no URL,
 * which tells bad data from a strict host, and the view says which it was.
 * @param {"img" | "audio"} tag
 * @param {string} data
 * @param {unknown} mimeType
 */
export function media(tag, data, mimeType) {
  const figure = element("div", { class: "media" });
  const caption = muted("loading");
  const type = /^[\w.+-]+\/[\w.+-]+/.exec(brief(mimeType))?.[0] ?? "application/octet-stream";
  /** @param {string} measure */
  const loaded = (measure) => caption.replaceChildren(`${measure} · ${bytesOf(data)}`);

  async function decodeInstead() {
    const decoded = await (tag === "img" ? drawn : playable)(data).catch(() => null);
    // The violation event may come after the error that it explains.
    await pause(100);
    const directive = tag === "img" ? "img-src" : "media-src";
    const cause = blocking.has(directive)
      ? `The host's CSP blocks data: URLs in ${directive}.`
      : "It does not load as a data: URL.";
    const svg = !decoded && tag === "img" && svgSource(data);
    if (svg) {
      const note = element(
        "small",
        { class: "warn" },
        `${cause} The data is a valid SVG, which needs a URL to be drawn.`,
      );
      return figure.replaceChildren(element("pre", { class: "scroll" }, longText(svg)), muted(bytesOf(data)), note);
    }
    if (!decoded) {
      const failure = blocking.has(directive)
        ? `${cause} The data does not decode in this browser either.`
        : "The data does not decode in this browser.";
      return figure.replaceChildren(element("span", { class: "bad" }, failure), jsonView({ data }));
    }
    loaded(decoded.measure);
    figure.replaceChildren(decoded.node, caption, element("small", { class: "warn" }, `${cause} Decoded by script.`));
  }

  const node = element(tag, {
    ...(tag === "img" ? { alt: IMAGE_LABEL } : { controls: true, preload: "metadata" }),
    onload: ({ target }) => loaded(`${target.naturalWidth} × ${target.naturalHeight}`),
    onloadedmetadata: ({ target }) => loaded(`${target.duration.toFixed(1)} s`),
    onerror: decodeInstead,
    src: `data:${type};base64,${data}`,
  });
  figure.append(node, caption);
  return figure;
}

/**
 * The text, if it is a well-formed SVG. A browser decodes none as a bitmap.
 * @param {string} base64
 */
function svgSource(base64) {
  try {
    const text = new TextDecoder().decode(decodeBase64(base64));
    const parsed = new DOMParser().parseFromString(text, "image/svg+xml");
    return parsed.documentElement instanceof SVGSVGElement && !parsed.querySelector("parsererror") && text;
  } catch {
    return false;
  }
}

/** @param {string} base64 */
async function drawn(base64) {
  const bitmap = await createImageBitmap(new Blob([decodeBase64(base64)]));
  const { width, height } = bitmap;
  const node = element("canvas", { width, height, role: "img", "aria-label": IMAGE_LABEL });
  node.getContext("2d")?.drawImage(bitmap, 0, 0);
  return { node, measure: `${width} × ${height}` };
}

/** @param {string} base64 */
async function playable(base64) {
  const buffer = await new OfflineAudioContext(1, 1, 44100).decodeAudioData(decodeBase64(base64).buffer);
  const play = () => {
    const speakers = new AudioContext();
    const source = new AudioBufferSourceNode(speakers, { buffer });
    source.onended = () => speakers.close();
    source.connect(speakers.destination);
    source.start();
  };
  return { node: button("Play", play), measure: `${buffer.duration.toFixed(1)} s` };
}
