// Runs before the first paint, so that the page never flashes in the wrong theme.
{
  let theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  try {
    theme = localStorage.getItem("dragline.theme") ?? theme;
  } catch {
    // Storage is blocked, so the system's choice stands.
  }
  document.documentElement.dataset.theme = theme;
}
