// The element that has the focus in this document, and what the Human's client must know of it.
({
  element() {
    let found = document.activeElement;
    while (found?.shadowRoot?.activeElement) found = found.shadowRoot.activeElement;
    return found;
  },

  describe(clicked) {
    const element = this.element();
    if (element?.matches("iframe,frame")) return { frame: true };
    if (element?.localName === "select") {
      const native = getComputedStyle(element).appearance !== "base-select";
      const drops = native && !element.multiple && element.size <= 1;
      const open = CSS.supports("selector(:open)") ? element.matches(":open") : null;
      if (!drops || !(open || (clicked && element.matches(":hover")))) return {};
      const options = [...element.options].slice(0, 5000).map((option) => ({
        label: [option.parentElement.label, option.label].filter(Boolean).join(": ").slice(0, 200),
        selected: option.selected,
        disabled: option.hidden || option.matches(":disabled"),
      }));
      return { options, open: open ?? true };
    }
    if (!element?.matches(":read-write")) return {};
    return { field: element.type === "password" ? "password" : "text" };
  },

  choose(index) {
    const list = this.element();
    const option = list?.localName === "select" && list.options[index];
    if (!option || option.matches(":disabled")) return { missing: true };
    if (option.selected) return {};
    list.selectedIndex = index;
    list.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    list.dispatchEvent(new Event("change", { bubbles: true }));
    return {};
  },
});
