// Chooses what is visible. It never builds markup, so no name can become any.
"use strict";

const all = (root, selector) => [...root.querySelectorAll(selector)];

/** Shows one frame of a section at a time. */
class Stepper {
  constructor(section) {
    this.section = section;
    this.frames = all(section, ".frame");
    this.slider = section.querySelector("input");
    this.slider.max = this.frames.length - 1;
    this.slider.oninput = () => this.show(this.slider.valueAsNumber);
    for (const button of all(section, "[data-go]")) button.onclick = () => this.go(button.dataset.go);
    for (const node of all(section, ".graphs .node:not(.untaken)")) {
      node.onclick = () => this.show(framesOf(node)[0]);
    }
    this.show(0);
  }

  go(where) {
    const last = this.frames.length - 1;
    this.show({ first: 0, previous: this.index - 1, next: this.index + 1, last }[where]);
    const isGrid = this.section.matches("#plan:not(.single)");
    (isGrid ? this.frames[this.index] : this.section).scrollIntoView({ block: "nearest" });
  }

  show(index) {
    const frame = this.frames[index];
    if (!frame) return;
    const previous = this.frames[this.index];
    previous?.classList.remove("current");
    frame.classList.add("current");
    this.index = this.slider.value = index;
    // Only the start of a plan and the overview of a graph count as step 0.
    const first = this.frames[0].matches("#plan *, .overview") ? 0 : 1;
    const counter = `${first + index} / ${first + this.frames.length - 1}`;
    this.section.querySelector("output").textContent = counter;
    showGraph(this.section, index);
    if (previous && this.section.matches(".single")) glide(previous, frame);
  }
}

const framesOf = (node) => node.dataset.frames.split(" ").filter(Boolean).map(Number);

/** Shows the graph as it stands in a frame. Frame 0 shows the last one whole. */
function showGraph(section, index) {
  const canvases = all(section, "[data-first]");
  const canvas = canvases.findLast((it) => index === 0 || Number(it.dataset.first) <= index) ?? canvases[0];
  for (const other of canvases) other.hidden = other !== canvas;
  if (!canvas) return;
  canvas.classList.toggle("stepping", index > 0);
  for (const part of all(canvas, "[data-met]")) {
    const [met, isNode] = [Number(part.dataset.met), part.matches(".node")];
    const frames = isNode ? framesOf(part) : [met];
    part.classList.toggle("future", index > 0 && met > index);
    part.classList.toggle("waiting", index > 0 && isNode && !frames.some((frame) => frame <= index));
    part.classList.toggle("now", frames.includes(index));
  }
  const focus = canvas.querySelector(".node.now") ?? canvas.querySelector(".node");
  const [node, view] = [focus.getBoundingClientRect(), canvas.getBoundingClientRect()];
  const offset = (start, end) => (node[start] + node[end] - view[start] - view[end]) / 2;
  canvas.scrollBy(offset("left", "right"), offset("top", "bottom"));
}

/** Moves each thing from where the previous panel had it. */
function glide(previous, frame) {
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  const place = (shape) => {
    const { e, f } = shape.transform.baseVal.getItem(0).matrix;
    return { transform: `translate(${e}px, ${f}px)` };
  };
  const before = Map.groupBy(all(previous, "[data-name]"), (shape) => shape.dataset.name);
  const after = Map.groupBy(all(frame, "[data-name]"), (shape) => shape.dataset.name);
  for (const [name, [shape, twin]] of after) {
    if (twin || before.get(name)?.length !== 1) continue;
    shape.animate([place(before.get(name)[0]), place(shape)], { duration: 350, easing: "ease-in-out" });
  }
}

document.body.classList.add("scripted");
for (const control of all(document, "[hidden]")) control.hidden = false;
const steppers = all(document, ".stepper").map((section) => new Stepper(section));

// The keys drive the stepper that fills most of the window.
addEventListener("keydown", (event) => {
  const where = { ArrowLeft: "previous", ArrowRight: "next", Home: "first", End: "last" }[event.key];
  if (!where || event.altKey || event.ctrlKey || event.metaKey || event.target.matches?.("input")) return;
  const share = ({ section }) => {
    const { top, bottom, height } = section.getBoundingClientRect();
    return (Math.min(bottom, innerHeight) - Math.max(top, 0)) / Math.min(height, innerHeight);
  };
  const [stepper] = steppers.filter((it) => share(it) > 0).sort((a, b) => share(b) - share(a));
  if (!stepper) return;
  event.preventDefault();
  stepper.go(where);
});

document.querySelector("#single")?.addEventListener("click", ({ target }) => {
  target.ariaPressed = target.closest("section").classList.toggle("single");
});

document.querySelector("#theme").onclick = () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
