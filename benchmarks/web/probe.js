// Runs in the page before the client does. All times are the browser's own, in milliseconds.
(lastWords) => {
  let clickedAt = 0; // Without a click, the start of the navigation.
  addEventListener("pointerdown", (event) => (clickedAt = event.timeStamp), true);

  // The words are bold only once their Markdown has been rendered.
  new MutationObserver(() => {
    const bold = document.querySelector("[role=log] article:last-child .markdown strong");
    if (bold?.textContent === lastWords) bold.parentElement.setAttribute("elementtiming", "last");
  }).observe(document, { childList: true, subtree: true });

  // Element Timing tells when the frame that first held the element was presented.
  window.painted = new Promise((resolve, reject) => {
    new PerformanceObserver((entries) => {
      const [entry] = entries.getEntries();
      if (entry.intersectionRect.height) resolve(entry.renderTime - clickedAt);
      else reject(new Error("The newest message was painted out of view."));
    }).observe({ type: "element" });
  });

  // Goes to the top, and waits for the page before it to be drawn.
  window.scrollBack = async () => {
    const log = document.querySelector("[role=log]");
    const oldest = () => Number(log.querySelector("article").dataset.revision);
    const [from, began] = [oldest(), performance.now()];
    log.scrollTop = 0;
    while (from > 1 && oldest() === from) await new Promise(requestAnimationFrame);
    await new Promise((drawn) => setTimeout(drawn));
    const ms = performance.now() - began;
    return { ms, oldest: oldest(), elements: log.querySelectorAll("*").length };
  };
};
