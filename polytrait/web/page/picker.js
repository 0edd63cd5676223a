// A slot for each trait. A sample is { trait, files, folder }, and only a walk has several files.

import { photograph } from "./camera.js";
import { button, count, element, notice, span, traitName } from "./dom.js";
import { chosen, dropped, sorted } from "./folders.js";

const WALK = "gait";

export class Picker {
  samples = [];
  #slots = new Map();
  #outcome = element("div", { role: "status" });
  #walks = 0;

  /** Slots are shown for `offered` among the `traits`. `changed` is called with any samples that were added. */
  constructor(place, traits, offered, changed) {
    this.traits = traits;
    this.changed = changed;
    const folder = this.#chooser({ webkitdirectory: true, name: "folder" });
    const hint = element("p", { className: "hint" }, "Add any of these, or drop or");
    hint.append(button("choose a whole folder", () => folder.click()), folder);
    place.replaceChildren(hint, element("div", { className: "slots" }, ...traits.map((t) => this.#slot(t))), this.#outcome);
    this.#takeDrops(place);
    this.offer(offered);
  }

  offer(traits) {
    for (const [trait, slot] of this.#slots) slot.hidden = !traits.includes(trait) && !slot.querySelector("li");
  }

  clear() {
    this.samples.slice().forEach((sample) => this.#remove(sample));
    this.#outcome.replaceChildren();
  }

  #slot(trait) {
    const name = traitName(trait);
    const input = this.#chooser({ multiple: true, name: trait }, trait);
    const taken = (file) => this.#add([{ file, path: file.name }], trait);
    const buttons = element(
      "div",
      { className: "row" },
      button(trait === WALK ? "Add frames" : "Add", () => input.click(), { ariaLabel: `Add ${name} pictures` }),
      trait !== WALK && button("Camera", () => photograph(name, taken), { ariaLabel: `Camera for ${name}` }),
    );
    const slot = element("div", { className: "slot", role: "group", ariaLabel: name });
    slot.append(element("strong", {}, name), element("ul"), buttons, input);
    this.#takeDrops(slot, trait);
    this.#slots.set(trait, slot);
    return slot;
  }

  #chooser(properties, trait) {
    const input = element("input", { type: "file", hidden: true, ...properties });
    input.onchange = () => {
      this.#add(chosen(input), trait);
      input.value = "";
    };
    return input;
  }

  #takeDrops(target, trait) {
    const handle = (isOver) => (event) => {
      event.preventDefault();
      event.stopPropagation();
      target.classList.toggle("over", isOver);
    };
    target.ondragover = handle(true);
    target.ondragleave = handle(false);
    target.ondrop = async (event) => {
      handle(false)(event);
      this.#add(await dropped(event.dataTransfer), trait);
    };
  }

  #add(files, slot) {
    let placed;
    try {
      placed = sorted(files, this.traits, slot);
    } catch (error) {
      return this.#outcome.replaceChildren(notice("bad", "Nothing was added", error.message));
    }
    this.#outcome.replaceChildren();
    const groups = Map.groupBy(placed, (one) => (one.trait === WALK ? one.folder : one));
    const added = [...groups.values()].map((group) => ({
      trait: group[0].trait,
      files: group.map((one) => one.file),
      folder: group[0].trait === WALK ? `walk ${++this.#walks}` : "",
    }));
    added.forEach((sample) => this.#show(sample));
    this.samples.push(...added);
    this.samples.sort((a, b) => this.traits.indexOf(a.trait) - this.traits.indexOf(b.trait));
    this.changed(added);
  }

  #show(sample) {
    const { trait, files, folder } = sample;
    const slot = this.#slots.get(trait);
    sample.name = folder || files[0].name;
    sample.url = URL.createObjectURL(files[files.length >> 1]);
    sample.remark = span("", folder ? count(files.length, "frame", "frames") : "");
    const picture = element("img", { className: "thumb", src: sample.url, alt: sample.name, title: sample.name });
    // Browsers show neither TIFF nor PGM, which the server reads all the same.
    picture.onerror = () => picture.replaceWith(span("thumb", files[0].name.split(".").pop().slice(0, 5).toUpperCase()));
    const remove = () => {
      this.#remove(sample);
      slot.querySelector(".row button").focus();
      this.changed([]);
    };
    sample.item = element("li", {}, picture, button("×", remove, { className: "", ariaLabel: `Take away ${sample.name}` }), sample.remark);
    slot.querySelector("ul").append(sample.item);
    slot.classList.add("filled");
    slot.hidden = false;
  }

  #remove(sample) {
    URL.revokeObjectURL(sample.url);
    sample.item.remove();
    this.samples.splice(this.samples.indexOf(sample), 1);
    const slot = this.#slots.get(sample.trait);
    slot.classList.toggle("filled", Boolean(slot.querySelector("li")));
  }
}
