// Not a module: it runs before the first paint, so that a dark page never flashes white.
(() => {
  let theme = new URLSearchParams(location.search).get("theme");
  try {
    theme ??= JSON.parse(localStorage.getItem("sondecast.theme"));
  } catch {
    // Storage is switched off.
  }
  if (theme !== "light" && theme !== "dark") {
    theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  }
  document.documentElement.dataset.theme = theme;
})();
