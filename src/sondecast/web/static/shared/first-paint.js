// Not a module: it runs before the first paint, so that a dark page never flashes white, and the
// reader's messages are there before any module needs them.
(() => {
  const page = document.documentElement;
  const chosen = (name) => {
    const linked = new URLSearchParams(location.search).get(name);
    try {
      return [linked, JSON.parse(localStorage.getItem(`sondecast.${name}`))];
    } catch {
      return [linked]; // Storage is switched off.
    }
  };

  let theme = chosen("theme").find(Boolean);
  if (theme !== "light" && theme !== "dark") {
    theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  }
  page.dataset.theme = theme;

  const offered = page.dataset.languages.split(" ");
  const wanted = [...chosen("lang"), ...navigator.languages].map((tag) => `${tag}`.toLowerCase().split(/[-_]/)[0]);
  page.lang = wanted.find((it) => offered.includes(it)) ?? "en";
  if (page.lang !== "en") {
    // Only a script that the parser meets keeps its turn before the modules.
    const messages = new URL(`../messages/${page.lang}.js`, document.currentScript.src);
    document.write(`<script defer src="${messages}"></script>`);
  }
})();
