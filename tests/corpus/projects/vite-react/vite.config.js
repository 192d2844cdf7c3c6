import react from "@vitejs/plugin-react";
import { viteSingleFile } from "vite-plugin-singlefile";

const inline = process.env.VIEW === "inline";

export default {
  plugins: [react(), inline && viteSingleFile()],
  cacheDir: ".vite",
  server: { cors: true },
};
