import { schemaOutcome } from "./schema.js";

addEventListener("message", ({ data: [schema, value] }) => postMessage(schemaOutcome(schema, value)));
