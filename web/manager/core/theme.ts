import { Observable, remembered } from "./observable.ts";

export const THEME_CHOICES = ["system", "light", "dark"] as const;
export const themeChoice = remembered("theme", THEME_CHOICES, "system");

/** The theme in effect. */
export const theme = new Observable<"light" | "dark">("light");

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function apply() {
  const system = systemIsDark.matches ? "dark" : "light";
  theme.set(themeChoice.value === "system" ? system : themeChoice.value);
  document.documentElement.dataset.theme = theme.value;
}

apply();
themeChoice.listen(apply);
systemIsDark.addEventListener("change", apply);
