import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const mayNotImport = (files, message, group) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: [{ group, message }] }] },
});

export default defineConfig(
  { ignores: ["dist", "state"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { varsIgnorePattern: "^_", argsIgnorePattern: "^_" }] },
  },
  {
    files: ["src/**/*.ts", "components/**/*.ts"],
    extends: [typescript.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
    },
  },
  // The folder rules of docs/architecture.md.
  mayNotImport(["components/**", "src/{inventory,review,hermes}/**"], "Rendering touches no host.", [
    "ssh2",
    ...["connect", "pool"].map((name) => `**/ssh/${name}.js`),
    ...["host", "observe", "inspect", "apply"].map((name) => `**/converge/${name}.js`),
  ]),
  mayNotImport(["src/converge/**"], "converge knows neither Pulumi nor the CLI, nor anything that is built on it.", [
    "@pulumi/*",
    "commander",
    "listr2",
    ...["cli", "engine", "provider", "components", "inventory", "leave", "operate", "recover", "report", "review"].map(
      (folder) => `**/${folder}/**`,
    ),
  ]),
  mayNotImport(
    ["src/operations/recover/**"],
    "Recovery works without Pulumi's state and without the secrets' sources.",
    ["@pulumi/*", "**/secrets/resolve.js", ...["engine", "provider"].map((folder) => `**/${folder}/**`)],
  ),
);
