// The tools that the view of `bridge-app-tools` provides.
addEventListener("debug-server:view", (event) => {
  const { bridge, handshake } = /** @type {CustomEvent<import("../reference/main.js").View>} */ (event).detail;
  const tools = [
    {
      name: "read-counter",
      description: "Returns the counter that the view shows.",
      inputSchema: { type: "object", properties: {} },
      annotations: { readOnlyHint: true },
    },
    {
      name: "add-to-counter",
      description: "Adds to the counter that the view shows, and returns it.",
      inputSchema: { type: "object", properties: { amount: { type: "integer", default: 1 } } },
    },
  ];
  let counter = 0;
  const show = (/** @type {string} */ id, /** @type {string} */ text) =>
    document.getElementById(id)?.replaceChildren(text);
  const failure = (/** @type {string} */ text) => ({ content: [{ type: "text", text }], isError: true });

  Object.assign(handshake.params.appCapabilities, { tools: {} });
  bridge.answer("tools/list", () => {
    show("tools-listed", "The host has listed them.");
    return { tools };
  });
  bridge.answer("tools/call", (params) => {
    if (params?.name === "add-to-counter") {
      const amount = params.arguments?.amount ?? 1;
      if (!Number.isSafeInteger(amount)) return failure("amount must be an integer.");
      counter += amount;
      show("counter", String(counter));
    } else if (params?.name !== "read-counter") return failure("This view has read-counter and add-to-counter.");
    return { content: [{ type: "text", text: `The counter is ${counter}.` }], structuredContent: { counter } };
  });
});
