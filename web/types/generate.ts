import { join } from "node:path";
import { generateDtsBundle } from "dts-bundle-generator";

/** The types of `@neko/plugin-ui` as one file that needs no other package. */
export function generateDeclarations(): string {
  const folder = import.meta.dirname!;
  const [bundle] = generateDtsBundle([{
    filePath: join(folder, "root.ts"),
    libraries: { inlinedLibraries: ["preact"] },
    output: { exportReferencedTypes: false, inlineDeclareGlobals: true, noBanner: true },
  }], { preferredConfigPath: join(folder, "compiler.json") });
  // The generator renames Preact's `JSX` alias to the namespace that it stands for.
  return bundle!.replaceAll("import JSXInternal = JSXInternal", "import JSX = JSXInternal");
}
