import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../coordinator/web/static",
    emptyOutDir: true,
    license: { fileName: "licenses.md" },
    modulePreload: false,
    rolldownOptions: {
      output: { entryFileNames: "assets/page.js", assetFileNames: "assets/page[extname]" },
    },
  },
});
