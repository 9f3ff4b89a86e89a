// What a team drops or chooses, as one file to send.

import { counted, size } from "../base/words.js";

const LEAVE_OUT = "leave out what the bot does not need to play";

/** @typedef {{ path: string, file: File }} Chosen */

/** @type {(limits: UploadLimits, name: string) => boolean} */
const isLitter = (limits, name) => new RegExp(`^(?:${limits.litter})$`, "s").test(name);

/** @type {(files: Chosen[], limits: UploadLimits) => void} */
const checkCount = (files, limits) => {
  if (files.length <= limits.files) return;
  throw new Error(`that is over the limit of ${counted(limits.files, "file")}: ${LEAVE_OUT}`);
};

/**
 * @param {FileList} files
 * @param {UploadLimits} limits
 * @returns {Chosen[]}
 */
export function fromPicker(files, limits) {
  const all = [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  return all.filter(
    ({ path }) =>
      !path
        .split("/")
        .slice(1)
        .some((part) => isLitter(limits, part)),
  );
}

/**
 * Call it during the drop, since the items are gone afterwards.
 * @param {DataTransfer} dropped
 * @param {UploadLimits} limits
 */
export async function fromDrop(dropped, limits) {
  const items = [...dropped.items].filter((item) => item.kind === "file");
  const roots = items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  /** @type {Chosen[]} */
  const found = [];
  /** @param {FileSystemEntry} entry */
  const walk = async (entry) => {
    checkCount(found, limits);
    if (entry.isFile) {
      const file = await new Promise((...ends) =>
        /** @type {FileSystemFileEntry} */ (entry).file(...ends),
      );
      found.push({ path: entry.fullPath.slice(1), file });
      return;
    }
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    /** @type {() => Promise<FileSystemEntry[]>} */
    const some = () => new Promise((...ends) => reader.readEntries(...ends));
    for (let entries = await some(); entries.length; entries = await some()) {
      for (const each of entries) if (!isLitter(limits, each.name)) await walk(each);
    }
  };
  for (const root of roots) {
    if (root instanceof File) found.push({ path: root.name, file: root });
    else if (root) await walk(root);
  }
  return found;
}

/**
 * A lone file goes as it is, and anything else as a .zip. The server judges what is in it.
 * @param {Chosen[]} chosen
 * @param {UploadLimits} limits
 */
export async function pack(chosen, limits) {
  if (!chosen.length) throw new Error("there is no file in that: choose your bot's file or folder");
  checkCount(chosen, limits);
  const isLone = chosen.length === 1 && !chosen[0].path.includes("/");
  /** @type {(bytes: number, most: number) => void} */
  const checkSize = (bytes, most) => {
    if (bytes > most)
      throw new Error(`that is ${size(bytes)}, over the limit of ${size(most)}: ${LEAVE_OUT}`);
  };
  const total = chosen.reduce((sum, { file }) => sum + file.size, 0);
  checkSize(total, isLone ? limits.bytes : limits.unpacked_bytes);
  const contents = await Promise.all(chosen.map(read));
  if (isLone) return new File(contents, chosen[0].path);
  const { zipSync } = await import("../vendor/fflate.js");
  const zip = zipSync(Object.fromEntries(chosen.map(({ path }, index) => [path, contents[index]])));
  checkSize(zip.length, limits.bytes);
  return new File([/** @type {Uint8Array<ArrayBuffer>} */ (zip)], "bot.zip");
}

/**
 * A browser refuses a file that was saved again after it was chosen.
 * @param {Chosen} chosen
 */
async function read({ path, file }) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${path} has changed, or cannot be read: choose it again`);
  });
  return new Uint8Array(bytes);
}
