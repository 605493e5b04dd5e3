"""Checks on a page as the browser laid it out."""

PHONE, DESKTOP = {"width": 375, "height": 667}, {"width": 1280, "height": 800}
FAULTS = """() => {
  const faults = [], width = document.documentElement.clientWidth;
  document.querySelectorAll("details").forEach(each => each.open = true);
  if (document.documentElement.scrollWidth > width) faults.push("scrolls sideways");
  if (getComputedStyle(document.body).margin !== "0px") faults.push("the style sheet was refused");
  if (document.querySelector("script, img, #injected")) faults.push("markup was injected");
  if (/\\b(nan|inf|undefined)\\b/i.test(document.body.innerText)) faults.push("shows a non-number");
  for (const plot of document.querySelectorAll(".plot")) {
    const texts = [...plot.querySelectorAll("text")].map(each => [each, each.getBoundingClientRect()]);
    texts.forEach(([text, a], index) => {
      if (a.left < 0 || a.right > width) faults.push(`cut off: ${text.textContent}`);
      if (a.height < 10) faults.push(`too small: ${text.textContent}`);
      if (text.matches(".slanted .tick")) return;
      for (const [other, b] of texts.slice(0, index)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 2 && down > 4) faults.push(`${text.textContent} overlaps ${other.textContent}`);
      }
    });
  }
  return faults;
}"""


def faults(page):
    """What is wrong with the open page, on a phone or a desktop."""
    found = []
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        found += [f"{size['width']} px: {fault}" for fault in page.evaluate(FAULTS)]
    return found
