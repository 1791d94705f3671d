// Writes a document as an outline: one line for each block, with its controls in brackets.
// It runs in an isolated world, which the page's scripts can neither see nor change.
(() => {
  const MAX_CHARACTERS = 2_000_000;
  const MAX_DEPTH = 1000;
  const MAX_OPTIONS = 25;
  const SHORT = 200;
  const MARKS = new Map([1, 2, 3, 4, 5, 6].map((n) => [`h${n}`, "#".repeat(n)])).set("li", "*");
  const words = (list) => new Set(list.split(" "));
  const SKIPPED = words("script style noscript template head datalist");
  const CONTROLS = words(
    "button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option " +
      "treeitem textbox searchbox combobox slider spinbutton",
  );
  const REGIONS = words(
    "nav main aside form dialog table navigation search alertdialog alert menu tablist listbox",
  );
  const FIELDS = words("textbox searchbox combobox slider spinbutton");
  const BUTTONS = words("submit button reset image");
  const TOGGLES = words("checkbox radio");
  const STATES = words("checked selected pressed expanded invalid disabled current");
  const SECRET = /passw|passphrase|passcode|pwd|密[码碼]|one-time-code|cc-number|cc-csc/i;

  const refs = new WeakMap();
  const elements = new Map();
  const secrets = new WeakSet();
  let next, lines, line, size, labels, inline, joined, muted, focused, wanted, hidden, blind;

  const tidy = (text) => text.replace(/[\s\0]+/g, " ").trim();
  const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit)}…` : text);

  // A "show password" button changes the type, so a field is remembered and its name counts too.
  function isSecret(field, name, style) {
    const hints = `${field.type} ${field.autocomplete} ${field.name} ${field.id} ${name}`;
    if (style.webkitTextSecurity !== "none" || SECRET.test(hints)) secrets.add(field);
    return secrets.has(field);
  }

  function refOf(element) {
    if (!refs.has(element)) {
      refs.set(element, next);
      elements.set(next++, new WeakRef(element));
    }
    return refs.get(element);
  }

  function flush() {
    if (inline || joined) {
      line += " ";
      return;
    }
    const text = tidy(line);
    if (text === "*" || /^#+$/.test(text)) return; // The mark waits for its text.
    if (text) lines.push(text);
    size += text.length;
    line = "";
  }

  // `field.labels` searches the whole document for each field.
  function labelOf(field) {
    const root = field.getRootNode();
    if (!labels.has(root)) {
      const all = [...root.querySelectorAll("label")].reverse();
      labels.set(root, new Map(all.map((label) => [label.control, label])));
    }
    return labels.get(root).get(field);
  }

  function textOf(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches("select,textarea,script,style")) {
      return "";
    }
    if (blind && node.isContentEditable) return "";
    return [...node.childNodes].map(textOf).join("");
  }

  function ariaName(element) {
    const ids = element.getAttribute("aria-labelledby")?.split(" ") ?? [];
    const named = ids.map((id) => element.getRootNode().getElementById(id)).filter(Boolean);
    return named.map(textOf).join(" ") || element.getAttribute("aria-label") || "";
  }

  function head(element, role) {
    let text = ` [${refOf(element)} ${role}`;
    for (const attribute of element.getAttributeNames()) {
      const state = attribute.startsWith("aria-") && attribute.slice(5);
      if (!STATES.has(state)) continue;
      if (blind && (state === "checked" || (state === "selected" && role === "option"))) continue;
      const value = element.getAttribute(attribute);
      if (value === "mixed") text += " mixed";
      else if (value && value !== "false") text += ` ${state}`;
      else if (value && state === "expanded") text += " collapsed";
    }
    if (element.checked && !blind) text += " checked";
    if (element.required) text += " required";
    if (element.readOnly) text += " readonly";
    if (element.disabled) text += " disabled";
    if (role === "summary") text += element.parentElement?.open ? " expanded" : " collapsed";
    return element === focused ? `${text} focused` : text;
  }

  function writeField(field, tag, style) {
    const { type } = field;
    const label = labelOf(field);
    let name = ariaName(field) || (label && textOf(label)) || field.placeholder || field.title;
    let role = type === "text" || tag === "textarea" ? "textbox" : type;
    let value = "";
    if (tag === "select") {
      role = field.multiple ? "multiselect" : "select";
      const all = [...field.options].map((option) => option.label);
      const more = all.length > MAX_OPTIONS ? `, and ${all.length - MAX_OPTIONS} more` : "";
      const chosen = [...field.selectedOptions].map((option) => option.label).join(", ");
      value = `${chosen} (of ${all.slice(0, MAX_OPTIONS).join(", ")}${more})`;
    } else if (BUTTONS.has(type)) {
      role = "button";
      name = ariaName(field) || field.value || field.alt || type;
    } else if (type === "file") {
      value = [...field.files].map((file) => file.name).join(", ");
    } else if (!TOGGLES.has(type)) {
      value = field.value.replaceAll("\n", "↵");
      if (isSecret(field, name, style)) {
        value &&= "(hidden)";
        hidden.push(refOf(field));
      }
    }
    if (blind) value = "";
    name = clip(tidy(name || field.name), 200);
    line += `${head(field, role)}${name && `: ${name}`}${value && ` = ${clip(value, 2000)}`}] `;
  }

  function writeControl(element, role, style, depth) {
    const before = line;
    line = "";
    inline++;
    const wasMuted = muted;
    muted = false;
    if (!(blind && FIELDS.has(role))) writeChildren(element, style, depth);
    muted = wasMuted;
    inline--;
    let content = tidy(line);
    const name = tidy(ariaName(element));
    let value = element.ariaValueText ?? element.ariaValueNow ?? "";
    if (role === "textbox") [value, content] = [content, ""];
    if (blind) value = "";
    if (name && !content.includes(name)) content = content ? `${name} (${content})` : name;
    content ||= tidy(element.getAttribute("title") ?? "");
    const said = `${content && `: ${content}`}${value && ` = ${tidy(value)}`}`;
    line = `${before}${head(element, role)}${said}${target(element)}] `;
  }

  function target(link) {
    if (link.localName !== "a" || !link.protocol?.startsWith("http")) return "";
    const written = link.getAttribute("href");
    if (written === "#") return "";
    const own = link.origin === location.origin && !written.startsWith("#");
    return ` → ${clip(own ? link.href.slice(link.origin.length) : written, 120)}`;
  }

  function roleOf(element, tag, given, style, parentStyle) {
    if (CONTROLS.has(given)) return given;
    if (tag === "a" && element.hasAttribute("href")) return "link";
    if (tag === "button" || tag === "summary") return tag;
    if (element.isContentEditable && !element.parentElement?.isContentEditable) return "textbox";
    if (inline || tag === "label" || muted) return null;
    const points = style.cursor === "pointer" && parentStyle?.cursor !== "pointer";
    if (!points && !element.hasAttribute("onclick")) return null;
    const inner = element.querySelector("a[href],button");
    const wraps = inner && tidy(element.textContent).length - tidy(inner.textContent).length < 4;
    return wraps ? null : "clickable";
  }

  function writeChildren(element, style, depth) {
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    if (assigned.length) {
      for (const node of assigned) write(node, style, depth + 1);
    } else if (element.localName === "details" && !element.open) {
      const summary = element.querySelector(":scope > summary");
      if (summary) write(summary, style, depth + 1);
    } else {
      for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling) {
        write(node, style, depth + 1);
      }
    }
  }

  // A listener cannot be seen from here, so any text that the bot looks for gets a ref.
  function writeText(node, style) {
    const text = node.data;
    if (muted || style.visibility !== "visible") return;
    if (blind && node.parentElement?.isContentEditable) return;
    if (wanted && !inline && tidy(text).toLowerCase().includes(wanted)) {
      line += `[${refOf(node.parentElement ?? node.getRootNode().host)} text] `;
    }
    if (!text.includes("\n") || style.whiteSpaceCollapse === "collapse") {
      line += text;
      return;
    }
    for (const [index, part] of text.split("\n").entries()) {
      if (index) flush();
      line += part;
    }
  }

  function write(node, parentStyle, depth) {
    if (size + line.length > MAX_CHARACTERS || depth > MAX_DEPTH) return;
    if (node.nodeType === Node.TEXT_NODE) return writeText(node, parentStyle);
    const tag = node.localName;
    if (node.nodeType !== Node.ELEMENT_NODE || SKIPPED.has(tag) || node.hasAttribute("inert")) return;
    const style = getComputedStyle(node);
    const { display } = style;
    const visible = display !== "none" && style.visibility === "visible";
    if (tag === "input" || tag === "textarea" || tag === "select") {
      // Sites hide these two kinds, and draw their own on the label.
      const drawn = node.type === "file" || (TOGGLES.has(node.type) && labelOf(node));
      return visible || drawn ? writeField(node, tag, style) : undefined;
    }
    if (display === "none" || style.contentVisibility === "hidden") return;
    if (tag === "br") return flush();
    const given = node.getAttribute("role");
    if (given === "option" && node.offsetWidth === 0) return; // A twin for screen readers.
    if (tag === "img" || tag === "svg" || tag === "canvas" || (inline && given === "img")) {
      const name = ariaName(node) || node.alt || node.querySelector("title")?.textContent;
      if (visible && name && !muted) line += inline ? ` ${name} ` : ` (image: ${name}) `;
      if (tag !== "svg" && (name || given !== "img") && !roleOf(node, tag, null, style, parentStyle)) return;
    }
    if (tag === "iframe" || tag === "frame") {
      if (!visible || !node.clientWidth || !node.clientHeight) return;
      flush();
      lines.push(`\0${refOf(node)}`);
      return;
    }
    const role = visible && roleOf(node, tag, given, style, parentStyle);
    const cell = display === "table-cell";
    const block = !cell && !display.startsWith("inline") && display !== "contents";
    const flows = inline || joined;
    const region = !flows && visible && (REGIONS.has(given) ? given : REGIONS.has(tag) && tag);
    if (block || region) flush();
    if (region) lines.push(`<${tidy(`${region} ${clip(ariaName(node), 80)}`)}>`);
    if (cell && node.previousElementSibling) line += " | ";
    else if (display !== "inline") line += " ";
    const mark = block && !flows && MARKS.get(tag);
    if (mark) line = `${mark} `;
    // A row of data stays on one line. A cell that lays out a page does not.
    const joins = cell && node.firstElementChild && node.textContent.length < SHORT;
    if (joins) joined++;
    if (role === "clickable" && node.textContent.length > SHORT) {
      line += `${head(node, role)}] `;
      writeChildren(node, style, depth);
    } else if (role) {
      writeControl(node, role, style, depth);
    } else {
      const wasMuted = muted;
      const field = tag === "label" && node.control;
      muted ||= field?.matches?.("input,select,textarea") && labelOf(field) === node;
      writeChildren(node, style, depth);
      muted = wasMuted;
    }
    if (joins) joined--;
    if (mark && tidy(line) === mark) line = "";
    if (block || region) flush();
    else if (display !== "inline") line += " ";
    if (region && lines.at(-1).startsWith(`<${region}`)) lines.pop();
    else if (region) lines.push(`</${region}>`);
  }

  return {
    element(ref) {
      const element = elements.get(ref)?.deref();
      return element?.isConnected ? element : null;
    },

    // New elements get the refs from `first` on. A frame is a line of NUL and its ref.
    // With `withoutValues`, nothing that was typed or chosen in a field is told.
    outline(first, find, withoutValues) {
      blind = withoutValues;
      [next, lines, line, size, labels] = [first, [], "", 0, new Map()];
      [inline, joined, muted, focused, hidden] = [0, 0, false, document.activeElement, []];
      wanted = find.toLowerCase();
      while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
      const root = document.querySelector("dialog:modal") ?? document.documentElement;
      if (root) write(root, null, 0);
      flush();
      const text = lines.join("\n");
      const cut = size > MAX_CHARACTERS ? "\n(The rest of this page is left out.)" : "";
      const { title, URL: url } = document;
      return { text: text.slice(0, MAX_CHARACTERS) + cut, next, title, url, hidden };
    },
  };
})();
