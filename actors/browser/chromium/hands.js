// What acting on an element needs from inside the page. It is given the result of outline.js.
// A method that cannot do its job returns `problem`, with `passing` if waiting may cure that.
(page) => {
  const SET_BY_VALUE = ["date", "time", "datetime-local", "month", "week", "color", "range"];
  const UNTYPED = ["checkbox", "radio", "file", "submit", "button", "reset", "image"];

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const holds = (outer, node) => Boolean(node) && (node === outer || holds(outer, parentOf(node)));
  const isDisabled = (element) => element.matches(":disabled,[aria-disabled=true]");
  const boxOf = (element) => [...element.getClientRects()].find((box) => box.width && box.height);
  const nextFrame = () =>
    new Promise((resolve) => {
      requestAnimationFrame(() => setTimeout(resolve));
      setTimeout(resolve, 100); // A frame that is out of sight is not drawn.
    });

  function topmost(x, y) {
    let found = document.elementFromPoint(x, y);
    while (found?.shadowRoot) {
      const inner = found.shadowRoot.elementFromPoint(x, y);
      if (!inner || inner === found) break;
      found = inner;
    }
    return found;
  }

  function aim(element) {
    const box = boxOf(element);
    if (!box) return { problem: "is not visible", passing: true };
    const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
    const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
    const hit = box.bottom > 0 && box.top < innerHeight ? topmost(x, y) : null;
    if (holds(element, hit) || hit?.closest("label")?.control === element) return { x, y };
    return { problem: hit ? covered(hit) : "is out of view", passing: true };
  }

  const covered = (hit) => `is covered by <${hit.localName}> ${(hit.innerText ?? "").slice(0, 80)}`;

  // The elements with an animation of such properties that ends within `limit` milliseconds.
  const animated = (properties, limit) =>
    document
      .getAnimations()
      .filter(({ playState }) => playState === "running")
      .map(({ effect }) => effect)
      .filter((effect) => effect.getComputedTiming().endTime <= limit)
      .filter((effect) => effect.getKeyframes().some((each) => properties.test(Object.keys(each))))
      .map((effect) => effect.target);

  const isMoving = (element) =>
    animated(/transform|translate|top|left|right|bottom/i, 2000).some((it) => holds(it, element));

  const scrolls = (each) =>
    each.scrollHeight > each.clientHeight && /auto|scroll/.test(getComputedStyle(each).overflowY);

  function scrollerOf(start) {
    let area = start;
    while (area && !scrolls(area)) area = parentOf(area);
    return area;
  }

  function announce(field) {
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  const acts = {
    point(element) {
      if (isDisabled(element)) return { problem: "is disabled", passing: true };
      if (isMoving(element)) return { problem: "keeps moving", passing: true };
      let found = aim(element);
      for (const each of [element, ...(found.problem ? (element.labels ?? []) : [])]) {
        if (!found.problem) break;
        each.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
        const tried = aim(each);
        if (each === element || !tried.problem) found = tried;
      }
      return found;
    },

    // From a point in a frame to the same point in the document that holds the frame.
    lift(frame, x, y) {
      const style = getComputedStyle(frame);
      const place = () => {
        const box = frame.getBoundingClientRect();
        const scale = box.width / frame.offsetWidth;
        return {
          x: box.left + (frame.clientLeft + Number.parseFloat(style.paddingLeft) + x) * scale,
          y: box.top + (frame.clientTop + Number.parseFloat(style.paddingTop) + y) * scale,
        };
      };
      const point = place();
      const hit = topmost(point.x, point.y);
      if (hit === frame) return point;
      frame.scrollIntoView({ block: "center", behavior: "instant" });
      return { problem: hit ? covered(hit) : "is out of view", passing: true };
    },

    // Selects what the field holds, so that typing replaces it. Pickers are set at once.
    prepare(field, text) {
      if (isDisabled(field) || field.readOnly) return { problem: "is read-only", passing: true };
      const plain = field.matches("input,textarea");
      if (plain ? UNTYPED.includes(field.type) : !field.isContentEditable) {
        return { problem: "takes no text" };
      }
      field.focus();
      if (field.getRootNode().activeElement !== field) {
        return { problem: "does not take the focus", passing: true };
      }
      if (SET_BY_VALUE.includes(field.type)) {
        const before = field.value;
        field.value = text;
        if (field.value !== text.toLowerCase() && field.value !== text) {
          field.value = before;
          return { problem: `needs a ${field.type} in HTML's format, like 2030-12-31 for a date` };
        }
        announce(field);
        return { done: true };
      }
      if (plain) field.select();
      else getSelection().selectAllChildren(field);
      return {};
    },

    origin: () => ({ origin: window.origin }),

    // Any other field would show it to a screenshot, or might publish it.
    fillPassword(field, text) {
      if (!field.matches("input[type=password]")) return { problem: "is no password field" };
      const prepared = acts.prepare(field, text);
      if (prepared.problem) return prepared;
      field.value = text;
      announce(field);
      return {};
    },

    choose(list, wanted) {
      if (list.localName !== "select") return { problem: "is no select; click it instead" };
      if (isDisabled(list)) return { problem: "is disabled", passing: true };
      if (!list.multiple && wanted.length !== 1) return { problem: "takes exactly one option" };
      const open = [...list.options].filter((option) => !option.matches(":disabled"));
      const chosen = wanted.map(
        (name) => open.find((o) => o.label === name) ?? open.find((o) => o.value === name),
      );
      if (chosen.includes(undefined)) {
        const labels = open.map((option) => option.label).join(", ");
        return { problem: `has no such option. It has: ${labels}` };
      }
      for (const option of list.options) option.selected = chosen.includes(option);
      announce(list);
      return {};
    },

    files: (field) => ({ takes: field.type === "file", many: field.multiple }),

    scroll(start, screens) {
      let area = scrollerOf(start);
      if (!area || area === document.body || area === document.documentElement) {
        area = area && scrolls(document.body) && !scrolls(document.documentElement) ? area : null;
      }
      area ??= document.scrollingElement;
      area.scrollBy({ top: screens * area.clientHeight * 0.9, behavior: "instant" });
      const room = area.scrollHeight - area.clientHeight;
      return { percent: room > 0 ? Math.round((100 * area.scrollTop) / room) : 100 };
    },
  };

  return {
    ...page,

    act(name, ref, ...more) {
      const element = page.element(ref);
      return element ? acts[name](element, ...more) : { stale: true };
    },

    // The page, or else the area in its middle, or else its largest area that scrolls.
    scroll(screens) {
      const whole = document.scrollingElement;
      if (whole.scrollHeight > whole.clientHeight) return acts.scroll(null, screens);
      const size = (each) => each.clientWidth * each.clientHeight;
      const area =
        scrollerOf(topmost(innerWidth / 2, innerHeight / 2)) ??
        [...document.querySelectorAll("*")].filter(scrolls).sort((a, b) => size(b) - size(a))[0];
      return acts.scroll(area, screens);
    },

    // Resolves once a frame was drawn with no change and nothing fading in or out, or gives up.
    async rest() {
      const until = performance.now() + 700;
      let changed;
      const observer = new MutationObserver(() => {
        changed = true;
      });
      observer.observe(document, {
        subtree: true,
        childList: true,
        characterData: true,
        attributes: true,
      });
      do {
        changed = animated(/opacity|transform|height|visibility/i, 500).length > 0;
        await nextFrame();
      } while (changed && performance.now() < until);
      observer.disconnect();
      return {};
    },
  };
};
