import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

export default defineConfig(
    { ignores: ["sdk/"] },
    js.configs.recommended,
    // tsc checks JavaScript too, and knows Node's globals.
    { rules: { eqeqeq: "error", "no-undef": "off", "no-var": "error", "prefer-const": "error" } },
    { files: ["**/*.js"], languageOptions: { sourceType: "commonjs" } },
    { files: ["**/*.ts"], extends: [tseslint.configs.strict] },
);
