// Prints the official JSON schemas, which the conformance package holds only inside its bundle.
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

const bundle = readFileSync(
  new URL("../node_modules/@modelcontextprotocol/conformance/dist/index.js", import.meta.url),
  "utf8",
);
const starts = [...bundle.matchAll(/\w+=(?=\{\$schema:`[^`]+`,(?:definitions|\$defs):\{Annotations:)/g)];
const declarations = bundle.slice(starts[0].index, bundle.indexOf(";const ", starts.at(-1).index));
const names = starts.map(([name]) => name.slice(0, -1));

console.log(JSON.stringify(runInNewContext(`const ${declarations}; [${names}]`)));
