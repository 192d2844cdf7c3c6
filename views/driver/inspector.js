// Works the MCP Inspector's page for its driver, which sets `debugServerSetup` first.
if (window === top) {
  /** @type {any} */
  const scope = globalThis;
  const POLL_MS = 100;
  const APPS_TAB_POLLS = 20;
  const ANSWERS = ["Decline", "Send Response", "Cancel"];
  const SETUP_KEY = "debug-server-setup";

  // A login loads the page again, and this script then has the setup of the tab's first case.
  let setup = JSON.parse((location.host && sessionStorage.getItem(SETUP_KEY)) || "null") ?? scope.debugServerSetup;
  // Nobody looks at the page, and this saves painting it.
  const hide = () => document.documentElement.style.setProperty("opacity", "0");
  if (setup.login) addEventListener("DOMContentLoaded", hide);

  // The Inspector keeps a deep link's server under one name in one file, which pages side by side would fight over.
  const realFetch = fetch;
  scope.fetch = async (/** @type {any} */ url, /** @type {RequestInit} */ options) => {
    const clientMetadataUrl = setup.login?.clientDocument;
    if (clientMetadataUrl && String(url).endsWith("/api/storage/client"))
      return Response.json({ cimd: { enabled: true, clientMetadataUrl } });
    if (!String(url).endsWith("/api/servers")) return realFetch(url, options);
    if (options.method === "GET") return Response.json({ mcpServers: setup.mcpServers });
    return Response.json({ error: "The server already exists" }, { status: 409 });
  };

  const part = (/** @type {string} */ name) =>
    /** @type {HTMLElement | null} */ (document.querySelector(`[data-testid=${name}]`));
  const withText = (/** @type {string} */ selector, /** @type {string} */ text) =>
    /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]).find((each) => each.textContent === text);
  const tab = (/** @type {string} */ name) => withText("[data-testid=connection-status] label", name);

  /** @type {Set<number>} A step that still waits when its case ends must not go on in the next case. */
  const pauses = new Set();
  const pause = () => new Promise((done) => pauses.add(setTimeout(done, POLL_MS)));

  /** @param {(polls: number) => any} look */
  const until = async (look) => {
    for (let polls = 0; ; polls++) {
      const found = look(polls);
      if (found) return found;
      await pause();
    }
  };

  // Loading the page is most of a case's time, so the next case mounts the Inspector anew in the same page. React gives
  // its root only to the code that made it, and this catches it. Where that fails, each case loads the page.
  /** @type {any} */
  let root;
  /** @type {unknown} */
  let app;
  Object.defineProperty(Object.prototype, "_internalRoot", {
    configurable: true,
    set(value) {
      Reflect.deleteProperty(Object.prototype, "_internalRoot");
      this._internalRoot = value;
      root = this;
    },
  });

  /** @type {Set<string>} A notification goes away by itself, so each is noted as it comes. */
  const appErrors = new Set();
  new MutationObserver(() => {
    const title = withText(".mantine-Notification-title", "MCP App error");
    if (title) appErrors.add(title.nextElementSibling?.textContent ?? "");
  }).observe(document, { childList: true, subtree: true });

  /** @type {{result: string, warning?: string} | undefined} The latest call's, as text so that it stays as it is. */
  let delivered;
  // The Apps tab shows a result nowhere but in the view. The Inspector's client hands it to the page by this event.
  const dispatch = EventTarget.prototype.dispatchEvent;
  EventTarget.prototype.dispatchEvent = function (/** @type {CustomEvent} */ event) {
    if (event.type === "toolCallResultChange" && event.detail.success)
      delivered ??= { result: JSON.stringify(event.detail.result), warning: event.detail.outputValidationError };
    return dispatch.call(this, event);
  };

  const lostConnection = () => {
    if (location.origin !== setup.origin) return { error: "The sign-in ended on a page of the authorization server." };
    const failedLogin = document.querySelector("[role=alert][data-variant=reauth]");
    if (failedLogin) return { error: failedLogin.querySelector("p")?.textContent ?? failedLogin.textContent };
    const refusal = [...document.querySelectorAll(".mantine-Notification-title")].find((title) =>
      title.textContent?.startsWith("OAuth callback"),
    );
    if (refusal) return { error: `${refusal.textContent}: ${refusal.nextElementSibling?.textContent}` };
    const { status, errorMessage } = part("connection-status")?.dataset ?? {};
    return (errorMessage || status === "error") && status !== "connected" && { error: errorMessage ?? status };
  };

  const answerQuestion = () =>
    ANSWERS.map((text) => withText("[role=dialog] button", text))
      .find(Boolean)
      ?.click();

  /** They are kept outside React, so they outlast a case. */
  const closeNotifications = () => {
    const closers = () => [...document.querySelectorAll(".mantine-Notification-closeButton")];
    return until(() => !closers().map((button) => /** @type {HTMLElement} */ (button).click()).length);
  };

  const consent = () => withText("[role=dialog] button", "Authorize");

  /** Opens the Tools tab, and gives it once it has its list or its error. */
  const toolsScreen = () => {
    const screen = part("tools-screen");
    if (!screen) tab("Tools")?.click();
    return screen && (screen.dataset.toolCount !== "0" || screen.querySelector("[role=alert]")) ? screen : null;
  };

  scope.debugServerInspector = {
    delivered: () => delivered,

    /** Unmounts the Inspector with all its state, and says whether it could. */
    async stop() {
      for (const each of pauses) clearTimeout(each);
      pauses.clear();
      app = root?._internalRoot.current?.memoizedState?.element;
      if (!app) return false;
      await closeNotifications();
      root.render(null);
      await until(() => !part("connection-status") && !document.querySelector("iframe"));
      return true;
    },

    restart(/** @type {string} */ link, /** @type {string} */ nextSetup) {
      setup = JSON.parse(nextSetup);
      delivered = undefined;
      sessionStorage.clear();
      sessionStorage.setItem(SETUP_KEY, nextSetup);
      hide();
      history.replaceState(null, "", link);
      root.render(app);
    },

    connect: () => until(() => lostConnection() || (part("connection-status")?.dataset.status === "connected" && {})),

    /** Whether the link has led to the tool's form in the Apps tab. It does so as soon as the tools are listed. */
    async hasApp() {
      await until((polls) => part("open-app") || lostConnection() || (polls > APPS_TAB_POLLS && toolsScreen()));
      if (part("open-app") || lostConnection() || !tab("Apps")) return Boolean(part("open-app"));
      await until(() => tab("Apps")?.click() || lostConnection() || (part("apps-form") && !part("tools-screen")));
      return Boolean(part("open-app"));
    },

    async openApp() {
      // The last case may have set one off as it ended, by cutting off its call.
      await closeNotifications();
      appErrors.clear();
      // The form may be on its way in or out, and then a click does nothing.
      const hasOpened = () => (part("apps-form")?.dataset.appStatus ?? "idle") !== "idle" || lostConnection();
      await until(
        () => hasOpened() || part("apps-form")?.querySelector("iframe") || (part("open-app") ?? tab("Apps"))?.click(),
      );
      // The same kind of notification tells of a view that failed, and then the form has its text too.
      const callError = () => [...appErrors].find((text) => text !== part("apps-form")?.dataset.appError);
      for (;;) {
        await until(() => delivered || answerQuestion() || lostConnection() || callError());
        if (delivered) return {};
        await pause();
        const failure = callError() ? { error: callError() } : lostConnection();
        if (failure) return failure;
      }
    },

    /** @param {string} name */
    async callInTools(name) {
      const screen = await until(() => lostConnection() || toolsScreen());
      if (screen.error) return screen;
      const row = withText("[data-testid=tools-screen] button p", name);
      if (!row) return { error: screen.querySelector("[role=alert]")?.textContent ?? `The Tools tab lacks ${name}.` };
      const runs = () => [...document.querySelectorAll("[data-testid=tool-run]")].length;
      delivered = undefined;
      row.click();
      await until(() => !runs() && withText("[data-testid=tools-screen] button", "Execute Tool")).then((run) =>
        run.click(),
      );
      const hasEnded = () => runs() && screen.dataset.callStatus !== "pending";
      await until(() => lostConnection() || consent() || hasEnded());
      if (setup.login && !delivered) await pause();
      if (consent()) {
        consent()?.click();
        // The page leaves for the login, and the driver then calls again.
        return until(lostConnection);
      }
      return delivered || screen.dataset.callStatus === "ok"
        ? {}
        : { error: "The Tools tab shows the call as failed." };
    },
  };
}
