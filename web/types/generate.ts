import { join } from "node:path";
import { generateDtsBundle } from "dts-bundle-generator";

/** The types of `@neko/plugin-ui` as one file that needs no other package. */
export function generateDeclarations(): string {
  const folder = import.meta.dirname!;
  return generateDtsBundle([{
    filePath: join(folder, "root.ts"),
    libraries: { inlinedLibraries: ["preact"] },
    output: { exportReferencedTypes: false, inlineDeclareGlobals: true, noBanner: true },
  }], { preferredConfigPath: join(folder, "compiler.json") })[0]!;
}
