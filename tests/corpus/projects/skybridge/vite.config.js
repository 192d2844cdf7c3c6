// Builds the folder and the manifest that Skybridge's server reads in production.
import react from "@vitejs/plugin-react";

export default {
  plugins: [react()],
  base: "./",
  build: {
    outDir: "dist/assets",
    manifest: true,
    cssCodeSplit: false,
    rollupOptions: { input: { stock: "src/stock.jsx" } },
  },
};
