// Files as { file, path }, from a chooser or a drop, and their sorting into traits.

const PICTURE = /\.(jpe?g|png|bmp|tiff?|p[bgp]m|webp|avif|gif|hei[cf]|jp2|jxl|wsq)$/i;
const HIDDEN = /(^|\/)(\.|__MACOSX\/)/;

export const chosen = (input) => [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));

export async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return entries.length ? (await Promise.all(entries.map(below))).flat() : chosen(transfer);
}

async function below(entry) {
  if (entry.isFile) return [{ file: await new Promise((...ends) => entry.file(...ends)), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const found = [];
  // A reader gives a folder's entries a hundred at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) found.push(...some);
  return (await Promise.all(found.map(below))).flat();
}

/** Each file with its trait: that of the folder it is in, or else `slot`. Throws if that is unclear. */
export function sorted(files, traits, slot) {
  const people = new Set();
  const placed = [];
  for (const { file, path } of files) {
    const folders = path.split("/").slice(0, -1);
    if (folders.length && (HIDDEN.test(path) || !PICTURE.test(path))) continue;
    const spelt = folders.map((name) => name.trim().toLowerCase().replace(/[\s_-]+/g, "-"));
    const depth = spelt.findLastIndex((name) => traits.includes(name));
    if (depth < 0 && !slot) throw new Error(`${path} is in no folder named for a trait, such as face/. Drop it on its slot.`);
    if (depth >= 0) people.add(folders.slice(0, depth).join("/"));
    placed.push({ file, trait: depth < 0 ? slot : spelt[depth], folder: folders.slice(Math.max(depth, 0)).join("/") });
  }
  if (people.size > 1) throw new Error(`That holds ${people.size} people's folders. Choose one of them.`);
  if (!placed.length) throw new Error("There are no pictures in it.");
  return placed.sort((a, b) => a.file.name.localeCompare(b.file.name, "en", { numeric: true }));
}
