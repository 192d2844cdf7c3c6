// Reads a JSON list of modules on standard input. Prints the text of each one's strings, templates and regexes.
import { readFileSync } from "node:fs";
import { parse } from "acorn";

function* literals(node) {
  if (node.type === "ImportDeclaration") return;
  if (node.type === "TemplateElement") yield node.value.cooked;
  else if (node.regex) yield node.regex.pattern;
  else if (node.type === "Literal" && typeof node.value === "string") yield node.value;
  for (const child of Object.values(node).flat()) if (child?.type) yield* literals(child);
}

const modules = JSON.parse(readFileSync(0, "utf8"));
const options = { ecmaVersion: "latest", sourceType: "module" };
console.log(JSON.stringify(modules.map((code) => [...literals(parse(code, options))])));
