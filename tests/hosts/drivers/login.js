// What both generations of the SDK leave to the application: storage, the browser, `state`, and trying again.
const REDIRECT_URL = "http://127.0.0.1:8090/callback";
const MOST_SIGN_INS = 2;

/** `login` is what `MCP_LOGIN` holds. */
export async function newLogin(sdk, login, isFirst) {
  const { issuer, clientId, clientSecret, clientDocument, usesClientCredentials } = login;
  if (usesClientCredentials) {
    const { ClientCredentialsProvider } = await import(
      isFirst ? "@modelcontextprotocol/sdk/client/auth-extensions.js" : "@modelcontextprotocol/client"
    );
    const authProvider = new ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer: issuer });
    return { authProvider, signingIn: (work) => work() };
  }
  const kept = {};
  const keep = (name) => (value) => {
    kept[name] = value;
  };
  const given = clientId ? { client_id: clientId, client_secret: clientSecret, issuer } : undefined;
  const authProvider = {
    redirectUrl: REDIRECT_URL,
    clientMetadataUrl: clientDocument ?? undefined,
    clientMetadata: {
      client_name: sdk.NAME,
      redirect_uris: [REDIRECT_URL],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => crypto.randomUUID(),
    clientInformation: () => given ?? kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: keep("url"),
    invalidateCredentials(what) {
      for (const name of what === "all" ? Object.keys(kept) : [what]) delete kept[name];
    },
  };

  /** Does the work, and again after each sign-in that it asks for. */
  async function signingIn(work, transport) {
    for (let signIns = 0; ; signIns++) {
      try {
        return await work();
      } catch (error) {
        if (!kept.url || signIns === MOST_SIGN_INS) throw error;
      }
      const { url } = kept;
      delete kept.url;
      await sdk.finishAuth(transport(), await callbackParameters(url));
      // It has to last from the redirect to the callback. Kept for longer, it would hide a change of issuer.
      delete kept.discovery;
    }
  }
  return { authProvider, signingIn };
}

async function callbackParameters(url) {
  const page = await fetch(url, { redirect: "manual" });
  if (!page.headers.has("location")) throw new Error(`The sign-in ended on a page with the status ${page.status}.`);
  const { searchParams } = new URL(page.headers.get("location"));
  if (searchParams.get("state") !== url.searchParams.get("state")) throw new Error("The callback has another state.");
  return searchParams;
}
