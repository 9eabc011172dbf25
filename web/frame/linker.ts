/** Compiles a panel's modules and runs them, each when it is first imported. */

import { transform } from "sucrase";
import type { Loose } from "../kit/common.ts";
import { MODULE_SCHEME } from "../kit/panel/elements.tsx";
import type { SurfaceSource } from "../replies.ts";

const KIT_NAMES = ["@neko/plugin-ui", "neko:ui"];
const SUFFIXES = [".tsx", ".ts", ".jsx", ".js"];
const ENDINGS = ["", ...SUFFIXES, ...SUFFIXES.map((suffix) => `/index${suffix}`)];

/** A fault in the source, with the lines around it if they are known. */
export class CompileError extends Error {
  constructor(message: string, readonly excerpt?: string) {
    super(message);
  }
}

function excerpt(source: string, line: number): string {
  const first = Math.max(1, line - 2);
  return source.split(/\r?\n/).slice(first - 1, line + 2).map((text, offset) => {
    const number = first + offset;
    return `${number === line ? ">" : " "} ${String(number).padStart(4)} | ${text}`;
  }).join("\n");
}

function compile(path: string, source: string): (...scope: unknown[]) => unknown {
  try {
    const { code } = transform(source, {
      // In a .ts file, `<T>value` is a cast.
      transforms: path.endsWith(".ts")
        ? ["typescript", "imports"]
        : ["typescript", "jsx", "imports"],
      // Not plain `h`, which a panel may well use for hours or a height.
      jsxPragma: "NekoUiKit.h",
      jsxFragmentPragma: "NekoUiKit.Fragment",
      production: true,
      disableESTransforms: true,
    });
    // Sucrase keeps line numbers, and so does a wrapper that opens on the first line.
    return (0, eval)(
      `(function (require, exports) {${code}\n;return typeof Panel === "function" && Panel})` +
        `\n//# sourceURL=${MODULE_SCHEME}${encodeURI(path)}`,
    );
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    throw new CompileError(`${path}: ${message}`, loc && excerpt(source, loc.line));
  }
}

function relativeTo(importer: string, specifier: string): string {
  const parts = importer.split("/").slice(0, -1);
  for (const part of specifier.split("/")) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** The component that the entry exports by default, or else its top-level `Panel`. */
export function link({ entry, source, dependencies }: SurfaceSource, kit: object): Loose {
  const sources = new Map(dependencies.map((file) => [file.path, file.source])).set(entry, source);
  const modules = new Map<string, { exports: Loose; panel?: unknown }>();

  function resolve(importer: string, specifier: string): string {
    if (!specifier.startsWith(".")) {
      throw new CompileError(
        `${importer}: cannot import "${specifier}". A panel can import only ${KIT_NAMES[0]} ` +
          "and the plugin's own files.",
      );
    }
    const stem = relativeTo(importer, specifier);
    const path = ENDINGS.map((ending) => stem + ending).find((path) => sources.has(path));
    if (path) return path;
    throw new CompileError(`${importer}: "${specifier}" is not a script in the plugin's folder`);
  }

  function load(path: string) {
    if (!modules.has(path)) {
      const module: { exports: object; panel?: unknown } = { exports: {} };
      modules.set(path, module); // Before it runs, so that a cycle finds it.
      const require = (specifier: string) =>
        KIT_NAMES.includes(specifier) ? kit : load(resolve(path, specifier)).exports;
      module.panel = compile(path, sources.get(path)!)(require, module.exports);
    }
    return modules.get(path)!;
  }

  const { exports, panel } = load(entry);
  const component = exports.default ?? panel;
  if (typeof component === "function") return component;
  throw new CompileError(`${entry}: export the panel's component with "export default"`);
}
