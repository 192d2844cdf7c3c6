export default {
  http: { host: "127.0.0.1" },
  paths: { tools: "./src/tools", prompts: false, resources: false },
  typescript: { skipTypeCheck: true },
};
