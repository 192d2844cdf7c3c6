// Prompts and resources through the SDK's own methods: the steps in MCP_USES.
const NEWS_MS = 4000;

async function everyPage(list, key) {
  let page = await list();
  const items = [...page[key]];
  while (page.nextCursor !== undefined) {
    page = await list({ cursor: page.nextCursor });
    items.push(...page[key]);
  }
  return { [key]: items };
}

/** Gives `{result}` or `{error}` for each step. */
export async function makeUses(sdk, client, uses) {
  const news = Promise.withResolvers();
  client.fallbackNotificationHandler = async ({ method }) => {
    if (uses.some((use) => use.method === method)) news.resolve({});
  };
  const awaitNews = () => {
    setTimeout(news.reject, NEWS_MS, new Error("No notification came."));
    return news.promise;
  };
  const steps = {
    "prompts/list": () => everyPage((page) => client.listPrompts(page), "prompts"),
    "resources/list": () => everyPage((page) => client.listResources(page), "resources"),
    "resources/templates/list": () => everyPage((page) => client.listResourceTemplates(page), "resourceTemplates"),
    "prompts/get": (params) => client.getPrompt(params),
    "resources/read": (params) => client.readResource(params),
    "completion/complete": (params) => client.complete(params),
    "tools/call": (params) => sdk.call(client, params),
    "subscriptions/listen": async ({ notifications }) => {
      if (client.getProtocolEra?.() === "modern") await client.listen(notifications);
      else for (const uri of notifications.resourceSubscriptions ?? []) await client.subscribeResource({ uri });
      return {};
    },
  };
  const replies = [];
  for (const { method, params } of uses) {
    const reply = await (steps[method] ?? awaitNews)(params).then(
      (result) => ({ result }),
      (error) => ({ error: String(error) }),
    );
    replies.push(reply);
  }
  return replies;
}
